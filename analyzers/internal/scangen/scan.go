package scangen

import (
	"cmp"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
)

// A context is where a node lies in its pattern.
type context struct {
	after    *syntax.Regexp // the rest of the pattern
	mayFail  bool           // the rest of the block may fail, so submatches must wait
	before   class          // what may have been read last
	looping  bool           // it is in a repeated group
	retried  bool           // if it fails, the same text may be read again by another turn of that group
	searched class          // the characters at which a search tries the pattern, if it is searched for
	leading  bool           // the node starts the pattern
	top      bool           // it is in no branch, so a failure ends the attempt
}

// then returns the context of a node that is followed by next.
func (c context) then(next *syntax.Regexp) context {
	c.after, c.mayFail = concat(next, c.after), !c.top && (c.mayFail || canFail(next))
	return c
}

// scan writes the steps that match re.
func (g *generator) scan(b *block, re *syntax.Regexp, c context) {
	if g.obstacle != 0 {
		return
	}
	if strings.Count(b.code.String(), "\n") > maxLines {
		g.obstacle = TooLong
		return
	}
	// x*? stops where the rest matches, which only trying the rest can tell.
	if re.Flags&syntax.NonGreedy != 0 && len(re.Sub) == 1 && re.Op != syntax.OpCapture {
		g.obstacle = Backtracks
		return
	}
	switch re.Op {
	case syntax.OpEndText:
		b.require(b.at.compare("=="), b.at.compare("!="))
	case syntax.OpLiteral:
		g.literal(b, re)
	case syntax.OpCharClass:
		g.character(b, re.Rune)
	case syntax.OpRepeat:
		g.run(b, re, c)
	case syntax.OpConcat:
		for i, sub := range re.Sub {
			g.scan(b, sub, c.then(concat(re.Sub[i+1:]...)))
			c.before, c.leading = lastCharacters(sub, c.before), false
		}
	case syntax.OpCapture:
		g.capture(b, re, c)
	case syntax.OpQuest, syntax.OpStar, syntax.OpAlternate:
		g.choice(b, re, c)
	}
}

func (g *generator) literal(b *block, re *syntax.Regexp) {
	if len(re.Rune) == 1 {
		g.character(b, ownCharacters(re))
		return
	}
	test := g.find("HasPrefix", b.at.rest(), string(re.Rune))
	b.require(test, "!"+test)
	b.at = b.at.plus(len(re.Rune))
}

func (g *generator) character(b *block, c class) {
	if !c.isASCII() {
		g.skip(b, c, 1, 1)
		return
	}
	in, out := g.byteTest(c, fmt.Sprintf("s[%s]", b.at))
	b.require(b.at.compare("<")+" && "+operand(in), b.at.compare(">=")+" || "+out)
	b.at = b.at.plus(1)
}

// run writes the step for a repeated class, which takes all that it can.
func (g *generator) run(b *block, re *syntax.Regexp, c context) {
	one := re.Sub[0]
	more := concat()
	if re.Max == unbounded {
		more = repeat(one, 0, unbounded, 0)
		// After a failure the search skips the leading run, and so reads it only twice.
		if c.leading {
			g.leading = one.Rune
		} else {
			g.checkRereading(re, c)
		}
	}
	// In `\w+s`, the run must give back its last character.
	if re.Min != re.Max && g.misleads(one, concat(one, more, c.after), c.after) {
		g.obstacle = Backtracks
	}
	g.skip(b, one.Rune, re.Min, re.Max)
}

// checkRereading notes whether many attempts may each read the same long text with
// the loop re, only to fail. `<[^>]*>` does, when searched for in "<<<<".
func (g *generator) checkRereading(re *syntax.Regexp, c context) {
	reads := characters(re)
	if canFail(c.after) && reads.overlaps(c.before) && (c.retried || reads.overlaps(c.searched)) {
		g.quadratic = true
	}
}

// skip writes the step that passes between least and most characters of a class.
func (g *generator) skip(b *block, c class, least, most int) {
	from := b.at
	call := "len(s)"
	switch {
	case most != unbounded:
		call = fmt.Sprintf("%s(s, %s, %d)", g.skipper(c, true), from, most)
	case !c.isEverything():
		call = fmt.Sprintf("%s(s, %s)", g.skipper(c, false), from)
	}
	b.at = b.assign(call, least == 0)
	switch {
	case least == 1:
		b.require(fmt.Sprintf("%s > %s", b.at, from), fmt.Sprintf("%s == %s", b.at, from))
	case least > 1 && c.isASCII():
		b.require(fmt.Sprintf("%s >= %s", b.at, from.plus(least)), fmt.Sprintf("%s < %s", b.at, from.plus(least)))
	case least > 1:
		count := fmt.Sprintf("${unicode/utf8.RuneCountInString}(%s)", g.asString(from.upTo(b.at)))
		b.require(fmt.Sprintf("%s >= %d", count, least), fmt.Sprintf("%s < %d", count, least))
	}
}

func (g *generator) capture(b *block, re *syntax.Regexp, c context) {
	from := b.at
	b.pinned[from.variable]++
	g.scan(b, re.Sub[0], c)
	b.submatches[re.Cap] = from.upTo(b.at)
	if c.top {
		b.store()
		b.pinned[from.variable]--
	} else {
		b.pinned[b.at.variable]++
	}
}

// choice writes an optional part, a repeated group or a list of alternatives.
func (g *generator) choice(b *block, re *syntax.Regexp, c context) {
	destinations := g.holdSubmatches(b, re, c)
	if text := re.String(); c.top && len(text) < maxComment {
		b.line("// %s", describe(strings.NewReplacer("{0,}", "*", "{1,}", "+").Replace(text)))
	}
	inner := c
	inner.top, inner.leading, inner.retried = false, false, c.retried || c.looping
	if re.Op == syntax.OpAlternate {
		end := b.assign("-1", false)
		b.flush()
		for i, sub := range re.Sub {
			branch := b.branch("", destinations)
			if i > 0 {
				branch.require(end.variable+" < 0", "")
			}
			g.branch(branch, sub, alternate(re.Sub[i+1:]...), inner, c.after)
			branch.commit(end)
		}
		b.at = end
		b.require(end.variable+" >= 0", end.variable+" < 0")
		return
	}
	b.at = b.assign(b.at.String(), true)
	b.flush()
	if re.Op == syntax.OpQuest {
		branch := b.branch("", destinations)
		g.branch(branch, re.Sub[0], concat(), inner, c.after)
		branch.commit(b.at)
		return
	}
	// A turn that may match nothing would never end the loop.
	if matchesEmpty(re.Sub[0], true) {
		g.obstacle = Unsupported
	}
	g.checkRereading(re, c)
	inner.after, inner.before, inner.looping = concat(re, c.after), lastCharacters(re, c.before), true
	b.line("for {")
	turn := b.branch("break", destinations)
	g.branch(turn, re.Sub[0], concat(), inner, c.after)
	turn.commit(b.at)
	b.line("}")
}

// holdSubmatches returns where the branches of a choice must store their submatches.
// If the block may still fail, that is in variables of its own.
func (g *generator) holdSubmatches(b *block, re *syntax.Regexp, c context) map[int]string {
	if re.MaxCap() == 0 {
		return b.destinations
	}
	if !c.mayFail {
		b.store()
		return b.destinations
	}
	held := map[int]string{}
	walk(re, func(part *syntax.Regexp) {
		if part.Op == syntax.OpCapture {
			held[part.Cap] = ""
		}
	})
	for _, i := range slices.Sorted(maps.Keys(held)) {
		g.variables++
		held[i] = fmt.Sprint("part", g.variables)
		b.line("%s := %s", held[i], cmp.Or(b.submatches[i], b.destination(i)))
		b.submatches[i] = held[i]
	}
	return held
}

// branch writes the preferred branch of a choice. Should it not match, the pattern
// goes on with other and then exit.
func (g *generator) branch(b *block, re, other *syntax.Regexp, c context, exit *syntax.Regexp) {
	isLast := other.Op == syntax.OpAlternate && len(other.Sub) == 0
	preferred := concat(re, c.after)
	if c.mayFail = !isLast && g.misleads(re, preferred, concat(other, exit)); !c.mayFail {
		g.scan(b, re, c)
		return
	}
	// One more character may settle it: in `(\d+m)?(\d+ms)?$`, no "s" may follow the first group.
	next, atEnd := g.firstCharacters(c.after).widened(), start(c.after).accepts()
	peek := next.node()
	if atEnd {
		peek = alternate(peek, &syntax.Regexp{Op: syntax.OpEndText})
	}
	if next.isEverything() || g.misleads(concat(re, peek), preferred, concat(other, exit)) {
		g.obstacle = Backtracks
		return
	}
	g.scan(b, re, c)
	if len(next) == 0 {
		g.scan(b, &syntax.Regexp{Op: syntax.OpEndText}, c)
		return
	}
	in, out := g.byteTest(next, fmt.Sprintf("s[%s]", b.at))
	if atEnd {
		b.require(b.at.compare("==")+" || "+in, b.at.compare("<")+" && "+operand(out))
	} else {
		b.require(b.at.compare("<")+" && "+operand(in), b.at.compare(">=")+" || "+out)
	}
}

// byteTest spells the test of whether the byte v is in a bytewise class.
func (g *generator) byteTest(c class, v string) (in, out string) {
	const longestInline = 2 // comparisons
	if in, out = c.test(v); strings.Count(in, v) <= longestInline {
		return in, out
	}
	in, _ = c.test("c")
	call := g.declare("is"+g.className(c), fmt.Sprintf("// $name reports whether c is in %s.\nfunc $name(c byte) bool {\nreturn %s\n}",
		describe(c.node().String()), in)) + "(" + v + ")"
	return call, "!" + call
}

func (g *generator) className(c class) string { return cmp.Or(c.name(), g.noun+"Char") }

// skipper declares the function that passes a run of a class, with or without a limit.
func (g *generator) skipper(c class, limited bool) string {
	name, params, what := "skip"+g.className(c)+"s", "i", "the run of"
	if strings.HasSuffix(name, "shs") {
		name = strings.TrimSuffix(name, "s") + "es"
	}
	if limited {
		name, params, what = name+"UpTo", "i, n", "at most n of"
	}
	var body string
	switch {
	case c.isEverything():
		body = fmt.Sprintf("for j := range %s {\nif n == 0 {\nreturn i + j\n}\nn--\n}\nreturn len(s)", g.asString("s[i:]"))
	case c.isASCII() && limited:
		in, _ := g.byteTest(c, "s[i]")
		body = fmt.Sprintf("for ; n > 0 && i < len(s) && %s; n-- {\ni++\n}\nreturn i", operand(in))
	case c.isBytewise() && !limited:
		in, _ := g.byteTest(c, "s[i]")
		body = fmt.Sprintf("for i < len(s) && %s {\ni++\n}\nreturn i", operand(in))
	default:
		_, out := c.test("c")
		count := ""
		if limited {
			out, count = "n == 0 || "+out, "n--\n"
		}
		body = fmt.Sprintf("for j, c := range %s {\nif %s {\nreturn i + j\n}\n%s}\nreturn len(s)", g.asString("s[i:]"), out, count)
	}
	return g.declare(name+g.suffix(), fmt.Sprintf("// $name returns the index after %s %s at s[i:].\nfunc $name(s %s, %s int) int {\n%s\n}",
		what, describe(c.node().String()), g.textType(), params, body))
}
