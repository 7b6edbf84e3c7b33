package scangen

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"strings"
)

const (
	maxLines   = 100 // of one scanner, which somebody has to review
	maxComment = 70  // the longest part of a pattern that is repeated in a comment
)

// A Declarer adds a function to the package, and returns the name that it got in
// place of the one proposed. In source, $name stands for that name, ${path.Member}
// for a member of a standard package, and $$ for a dollar sign. It may be given
// the same source again.
type Declarer func(name, source string) string

// A Call is a use of a method of [regexp.Regexp].
//
// The function that stands for it takes the same arguments, except for the
// template of ReplaceAllString, which must be constant, and the count of Split,
// which must be negative.
type Call struct {
	Method   string
	Template string
	Comment  string // whole lines, to end the function's own comment
}

// Supports reports whether a function can stand for a method, given a suitable pattern.
func Supports(method string) bool { return methods()[method].name != "" }

// A Function stands for a call.
type Function struct {
	Name string
	// Quadratic says that some texts take a time that grows with the square of
	// their length, where package regexp promises linear time.
	Quadratic bool
}

// Write declares a function for a call, with its helpers. Their names hold noun,
// which starts with a capital.
func (p *Pattern) Write(call Call, noun string, declare Declarer) (Function, Obstacle) {
	// Nothing may be declared for a way that fails, so each is rehearsed.
	rehearsal := generator{Pattern: p, Call: call, noun: noun, declare: func(name, _ string) string { return name }}
	g := rehearsal
	rehearsal.function()
	if rehearsal.isTest() && (rehearsal.obstacle != 0 || rehearsal.quadratic) {
		machine := g
		machine.useMachine = true
		if machine.function(); machine.obstacle == 0 {
			rehearsal, g.useMachine = machine, true
		}
	}
	if rehearsal.obstacle != 0 {
		return Function{}, rehearsal.obstacle
	}
	g.declare = declare
	return Function{g.function(), g.quadratic}, 0
}

// A generator writes the function for one call.
type generator struct {
	*Pattern
	Call
	noun       string
	declare    Declarer
	useMachine bool

	obstacle  Obstacle
	quadratic bool
	leading   class // of the unbounded run that starts the pattern, if one does
	variables int   // how many hold submatches
}

func (g *generator) isTest() bool { return g.Method == "MatchString" || g.Method == "Match" }

// The text is a string or bytes. These spell what differs.

func (g *generator) ifBytes(bytes, otherwise string) string {
	if methods()[g.Method].onBytes {
		return bytes
	}
	return otherwise
}

func (g *generator) textType() string         { return g.ifBytes("[]byte", "string") }
func (g *generator) suffix() string           { return g.ifBytes("Bytes", "") }
func (g *generator) asString(s string) string { return g.ifBytes("string("+s+")", s) }

func (g *generator) find(function, s, text string) string {
	return fmt.Sprintf(g.ifBytes("${bytes.%s}(%s, []byte(%s))", "${strings.%s}(%s, %s)"), function, s, quote(text))
}

// A method is the outline of the function that stands for one. In its body,
// EACH heads a loop over the matches, SEARCH finds the first, and GROUPS is the
// type of the submatches.
type method struct {
	name, doc, signature, body string
	submatches, onBytes        bool
}

func methods() map[string]method {
	const (
		test    = "start, _ := SEARCH\nreturn start >= 0\n"
		replace = "var b ${strings.Builder}\ndone := 0\nEACH {\nif done == 0 {\nb.Grow(len(s))\n}\nb.WriteString(s[done:start])\nREPLACEMENT\ndone = end\n}\n" +
			"if done == 0 {\nreturn s\n}\nb.WriteString(s[done:])\nreturn b.String()\n"
		replaces = "replaces each match of %s in s"
	)
	return map[string]method{
		"MatchString": {name: "match%s", doc: "reports whether s matches %s", signature: "(s string) bool", body: test},
		"Match":       {name: "match%sBytes", doc: "reports whether s matches %s", signature: "(s []byte) bool", body: test, onBytes: true},
		"FindString": {
			name: "find%s", doc: "returns the first match of %s in s, if any", signature: "(s string) string",
			body: "if start, end := SEARCH; start >= 0 {\nreturn s[start:end]\n}\nreturn \"\"\n",
		},
		"FindStringIndex": {
			name: "find%sIndex", doc: "returns the bounds of the first match of %s in s, or nil", signature: "(s string) []int",
			body: "if start, end := SEARCH; start >= 0 {\nreturn []int{start, end}\n}\nreturn nil\n",
		},
		"Find": {
			name: "find%sBytes", doc: "returns the first match of %s in s, or nil", signature: "(s []byte) []byte", onBytes: true,
			body: "if start, end := SEARCH; start >= 0 {\nreturn s[start:end:end]\n}\nreturn nil\n",
		},
		"FindIndex": {
			name: "find%sBytesIndex", doc: "returns the bounds of the first match of %s in s, or nil", signature: "(s []byte) []int", onBytes: true,
			body: "if start, end := SEARCH; start >= 0 {\nreturn []int{start, end}\n}\nreturn nil\n",
		},
		"FindStringSubmatch": {
			name: "find%sSubmatch", doc: "returns the first match of %s in s, then its groups, or nil", signature: "(s string) []string", submatches: true,
			body: "var m GROUPS\nif start, _ := SEARCH; start < 0 {\nreturn nil\n}\nreturn append([]string(nil), m[:]...)\n",
		},
		"FindAllString": {
			name: "findAll%s", doc: "returns the first n matches of %s in s, or all if n is negative", signature: "(s string, n int) (all []string)",
			body: "EACH {\nif len(all) == n {\nbreak\n}\nall = append(all, s[start:end])\n}\nreturn all\n",
		},
		"FindAllStringSubmatch": {
			name: "findAll%sSubmatch", doc: "returns the first n matches of %s in s with their groups, or all if n is negative",
			signature: "(s string, n int) (all [][]string)", submatches: true,
			body: "var m GROUPS\nEACH {\nif len(all) == n {\nbreak\n}\nall = append(all, append([]string(nil), m[:]...))\n}\nreturn all\n",
		},
		"Split": {
			name: "splitAt%s", doc: "returns the parts of s between the matches of %s", signature: "(s string) (parts []string)",
			body: "done := 0\nEACH {\nparts = append(parts, s[done:start])\ndone = end\n}\nreturn append(parts, s[done:])\n",
		},
		"ReplaceAllString": {name: "replace%s", doc: replaces, signature: "(s string) string", body: replace},
		"ReplaceAllLiteralString": {
			name: "replace%sWith", doc: replaces + " with text", signature: "(s, text string) string",
			body: strings.Replace(replace, "REPLACEMENT", "b.WriteString(text)", 1),
		},
		"ReplaceAllStringFunc": {
			name: "replace%sFunc", doc: replaces + " with what f makes of it", signature: "(s string, f func(string) string) string",
			body: strings.Replace(replace, "REPLACEMENT", "b.WriteString(f(s[start:end]))", 1),
		},
	}
}

func (g *generator) function() string {
	m, replacement := methods()[g.Method], ""
	doc := fmt.Sprintf(m.doc, describe(g.compiled.String()))
	if g.Method == "ReplaceAllString" {
		doc += " with " + describe(g.Template)
		if replacement, m.submatches = g.expansion(); m.submatches {
			m.body = "var m GROUPS\n" + m.body
		}
	}
	tree := normalise(g.tree, m.submatches)
	var body string
	switch {
	case g.useMachine:
		body = g.machine()
	case g.isTest() && g.literalTest() != "":
		body = "return " + g.literalTest() + "\n"
	case g.anchored && g.isTest():
		body = g.test(tree)
	case g.anchored && g.Method == "FindStringSubmatch":
		b := g.attempt(tree, "return nil", position{})
		b.line("m[0] = s[:%s]\nreturn append([]string(nil), m[:]...)", b.at)
		body = fmt.Sprintf("var m %s\n%s", g.groups(), b.code)
	default:
		search := g.search(tree, m.submatches) + "(s, %s)"
		if m.submatches {
			search = strings.Replace(search, ")", ", &m)", 1)
		}
		first, next := fmt.Sprintf(search, "0"), fmt.Sprintf(search, "end")
		body = strings.NewReplacer("SEARCH", first, "GROUPS", g.groups(), "REPLACEMENT", replacement,
			"EACH", fmt.Sprintf("for start, end := %s; start >= 0; start, end = %s", first, next)).Replace(m.body)
	}
	return g.declare(fmt.Sprintf(m.name, g.noun), fmt.Sprintf("// $name %s.\n// It is written out because package regexp is several times slower.\n%sfunc $name%s {\n%s}",
		doc, escape(g.Comment), m.signature, body))
}

func (g *generator) groups() string { return fmt.Sprintf("[%d]string", g.compiled.NumSubexp()+1) }

// expansion spells the writes that expand the template, and reports whether they need submatches.
func (g *generator) expansion() (code string, submatches bool) {
	// Package regexp reads the template, given a match whose groups are private-use characters.
	const firstMarker = 0xF0000
	var markers string
	var match []int
	for i := range g.compiled.NumSubexp() + 1 {
		from := len(markers)
		markers += string(rune(firstMarker + i))
		match = append(match, from, len(markers))
		// Of two groups with one name, $name stands for the first that matched.
		if name := g.compiled.SubexpNames()[i]; name != "" && g.compiled.SubexpIndex(name) != i {
			g.obstacle = Unsupported
		}
	}
	if strings.ContainsAny(g.Template, markers) {
		g.obstacle = Unsupported
	}
	var writes []string
	for rest := string(g.compiled.ExpandString(nil, g.Template, markers, match)); rest != ""; {
		switch i := strings.IndexAny(rest, markers); i {
		case 0:
			group := []rune(rest)[0]
			writes, submatches = append(writes, fmt.Sprintf("b.WriteString(m[%d])", group-firstMarker)), true
			rest = rest[len(string(group)):]
		case -1:
			writes, rest = append(writes, "b.WriteString("+quote(rest)+")"), ""
		default:
			writes, rest = append(writes, "b.WriteString("+quote(rest[:i])+")"), rest[i:]
		}
	}
	return cmp.Or(strings.Join(writes, "\n"), "// The match is dropped."), submatches
}

// attempt writes the steps that match tree at one position.
func (g *generator) attempt(tree *syntax.Regexp, onFailure string, at position) *block {
	b := (&block{code: new(strings.Builder), at: at}).branch(onFailure, nil)
	c := context{after: concat(), top: true}
	if at.variable != "" {
		b.own = []string{at.variable}
	}
	if !g.anchored {
		c.searched, c.before, c.leading = g.firstCharacters(tree), class{}.complement(), true
	}
	g.scan(b, tree, c)
	return b
}

// test spells the body of a function that reports whether tree matches at the start of s.
func (g *generator) test(tree *syntax.Regexp) string {
	items := sequence(tree)
	for len(items) > 0 && !canFail(items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	b := g.attempt(concat(items...), "return false", position{})
	tests := b.tests()
	b.line("return %s", cmp.Or(tests.holds, "true"))
	return b.code.String()
}

// search declares the function that finds the first match from a position on.
func (g *generator) search(tree *syntax.Regexp, submatches bool) string {
	// Package regexp has rules of its own for an empty match next to another.
	if matchesEmpty(tree, true) {
		g.obstacle = Unsupported
		return ""
	}
	pattern := describe(g.compiled.String())
	name, param, arg, fills := g.noun+g.suffix(), "", "", ""
	whole := tree
	if submatches {
		name, param, arg, fills = name+"Groups", ", m *"+g.groups(), ", m", "\n// It stores the match and its groups in m."
		whole = &syntax.Regexp{Op: syntax.OpCapture, Sub: []*syntax.Regexp{tree}}
	}
	b := g.attempt(whole, "return -1", position{variable: "i"})
	b.line("return %s", b.at)
	steps := b.code.String()
	if submatches {
		steps = "*m = " + g.groups() + "{}\n" + steps
	}
	end := g.declare("endOf"+name, fmt.Sprintf("// $name returns the end of the match of %s that starts at s[i], or -1.%s\nfunc $name(s %s, i int%s) int {\n%s}",
		pattern, fills, g.textType(), param, steps))

	body := fmt.Sprintf("if end = %s(s, start%s); end >= 0 {\nreturn start, end\n}\n", end, arg)
	if g.anchored {
		body = "if from == 0 {\n" + body + "}\n"
	} else {
		body = g.searchLoop(tree, body)
	}
	return g.declare("search"+name, fmt.Sprintf("// $name returns the bounds of the first match of %s in s[from:], or -1.%s\nfunc $name(s %s, from int%s) (start, end int) {\n%sreturn -1, -1\n}",
		pattern, fills, g.textType(), param, body))
}

// searchLoop spells the loop that makes an attempt at each character.
func (g *generator) searchLoop(tree *syntax.Regexp, attempt string) string {
	first := g.firstCharacters(tree)
	if g.leading.isEverything() {
		attempt += "break // a later start would fail in the same way\n"
		return "for start = from; start < len(s); {\n" + attempt + "}\n"
	}
	if len(g.leading) > 0 {
		attempt += fmt.Sprintf("// A start later in this run would fail in the same way.\nif next := %s(s, start); next > start {\nstart = next\ncontinue\n}\n", g.skipper(g.leading, false))
	}
	if wide := first.widened(); len(wide) > 0 && !wide.isEverything() {
		in, _ := g.byteTest(wide, "s[start]")
		attempt = fmt.Sprintf("if %s {\n%s}\n", in, attempt)
	}
	step := "start++\n"
	if !first.isASCII() { // no match starts within a character
		step = fmt.Sprintf("_, size := ${unicode/utf8.DecodeRune%s}(s[start:])\nstart += size\n", g.ifBytes("", "InString"))
	}
	return "for start = from; start < len(s); {\n" + attempt + step + "}\n"
}
