// Package scangen writes plain Go functions that do what the methods of a
// constant regular expression do.
//
// A scanner reads its text from left to right. At each choice in the pattern it
// takes the preferred branch if that matches, and never comes back. An automaton
// shows, choice by choice, that coming back could not have helped, so a scanner
// finds the leftmost-first match and submatches that package regexp does. A
// pattern that needs to come back can still be tested by a state machine.
package scangen

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// An Obstacle is why no function could be written. The zero value means that one was.
type Obstacle int

// The obstacles.
const (
	Unsupported Obstacle = iota + 1 // a word boundary, a line anchor, a large class of characters or an empty match
	Backtracks                      // some choice depends on text far ahead
	TooLong                         // the function would be too long to review
)

// A Pattern is a parsed regular expression.
type Pattern struct {
	compiled *regexp.Regexp
	tree     *syntax.Regexp // without the leading ^
	anchored bool
	alphabet []rune // the first rune of each range whose runes the pattern does not tell apart
}

// Parse reads a pattern in the syntax of [regexp.Compile].
func Parse(source string) (*Pattern, Obstacle) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, Unsupported
	}
	tree, _ := syntax.Parse(source, syntax.Perl)
	p := &Pattern{compiled: compiled, tree: tree, alphabet: []rune{0, utf8.RuneSelf}}
	if rest, ok := withoutAnchor(tree); ok {
		p.tree, p.anchored = rest, true
	}
	supported := true
	walk(normalise(p.tree, false), func(re *syntax.Regexp) {
		switch re.Op {
		case syntax.OpBeginText, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpNoMatch:
			supported = false
		case syntax.OpCharClass:
			supported = supported && len(re.Rune) > 0 && len(re.Rune)/2 <= maxRanges
		}
		for span := range slices.Chunk(ownCharacters(re), 2) {
			p.alphabet = append(p.alphabet, span[0], min(span[1]+1, unicode.MaxRune))
		}
	})
	if !supported {
		return nil, Unsupported
	}
	p.alphabet = append(p.alphabet, unicode.MaxRune)
	slices.Sort(p.alphabet)
	p.alphabet = slices.Compact(p.alphabet)
	return p, 0
}

// withoutAnchor removes the ^ with which every match of re begins, if there is one.
func withoutAnchor(re *syntax.Regexp) (*syntax.Regexp, bool) {
	if re.Op == syntax.OpBeginText {
		return concat(), true
	}
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture && re.Op != syntax.OpAlternate {
		return nil, false
	}
	rest := *re
	rest.Sub = slices.Clone(re.Sub)
	for i, sub := range re.Sub {
		var ok bool
		if rest.Sub[i], ok = withoutAnchor(sub); !ok {
			return nil, false
		}
		if re.Op != syntax.OpAlternate {
			break
		}
	}
	return &rest, true
}

// normalise copies re with fewer kinds of node. A literal is ASCII and exact;
// any other character is a class. OpRepeat is a run of one class, and a group
// repeats only by OpStar and OpQuest. Captures are dropped unless they are wanted.
func normalise(re *syntax.Regexp, captures bool) *syntax.Regexp {
	var subs []*syntax.Regexp
	for _, sub := range re.Sub {
		subs = append(subs, normalise(sub, captures))
	}
	switch re.Op {
	case syntax.OpAnyChar:
		return class{0, unicode.MaxRune}.node()
	case syntax.OpAnyCharNotNL:
		return class{'\n', '\n'}.complement().node()
	case syntax.OpLiteral:
		return normaliseLiteral(re)
	case syntax.OpConcat:
		return concat(subs...)
	case syntax.OpCapture:
		if !captures {
			return subs[0]
		}
	case syntax.OpStar:
		return repeat(subs[0], 0, unbounded, re.Flags)
	case syntax.OpPlus:
		return repeat(subs[0], 1, unbounded, re.Flags)
	case syntax.OpRepeat:
		return repeat(subs[0], re.Min, re.Max, re.Flags)
	}
	return &syntax.Regexp{Op: re.Op, Flags: re.Flags & (syntax.NonGreedy | syntax.WasDollar), Sub: subs, Rune: re.Rune, Cap: re.Cap}
}

func normaliseLiteral(re *syntax.Regexp) *syntax.Regexp {
	var items []*syntax.Regexp
	for _, r := range re.Rune {
		variants := []rune{r}
		for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
			variants = append(variants, other)
		}
		slices.Sort(variants)
		switch last := len(items) - 1; {
		case len(variants) > 1 || r >= utf8.RuneSelf:
			var c class
			for _, variant := range variants {
				c = c.with(variant, variant)
			}
			items = append(items, c.node())
		case last >= 0 && items[last].Op == syntax.OpLiteral:
			items[last].Rune = append(items[last].Rune, r)
		default:
			items = append(items, &syntax.Regexp{Op: syntax.OpLiteral, Rune: variants})
		}
	}
	return concat(items...)
}

// unbounded is the maximum count of * and +.
const unbounded = -1

func repeat(re *syntax.Regexp, least, most int, flags syntax.Flags) *syntax.Regexp {
	flags &= syntax.NonGreedy
	single := re.Op == syntax.OpCharClass || re.Op == syntax.OpLiteral && len(re.Rune) == 1
	if single && (most == unbounded || most > 2) {
		return &syntax.Regexp{Op: syntax.OpRepeat, Flags: flags, Min: least, Max: most, Sub: []*syntax.Regexp{ownCharacters(re).node()}}
	}
	rest := concat()
	if most == unbounded {
		rest = &syntax.Regexp{Op: syntax.OpStar, Flags: flags, Sub: []*syntax.Regexp{re}}
	}
	for range most - least {
		rest = &syntax.Regexp{Op: syntax.OpQuest, Flags: flags, Sub: []*syntax.Regexp{concat(re, rest)}}
	}
	return concat(append(slices.Repeat([]*syntax.Regexp{re}, least), rest)...)
}

// concat joins items into one flat sequence.
func concat(items ...*syntax.Regexp) *syntax.Regexp {
	var flat []*syntax.Regexp
	for _, item := range items {
		flat = append(flat, sequence(item)...)
	}
	switch len(flat) {
	case 0:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case 1:
		return flat[0]
	}
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: flat}
}

// sequence returns the items that re matches one after another.
func sequence(re *syntax.Regexp) []*syntax.Regexp {
	switch re.Op {
	case syntax.OpConcat:
		return re.Sub
	case syntax.OpEmptyMatch:
		return nil
	}
	return []*syntax.Regexp{re}
}

func alternate(branches ...*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: branches}
}

func walk(re *syntax.Regexp, visit func(*syntax.Regexp)) {
	visit(re)
	for _, sub := range re.Sub {
		walk(sub, visit)
	}
}

// matchesEmpty reports whether re can match no text, either at the end of the text or anywhere.
func matchesEmpty(re *syntax.Regexp, atEnd bool) bool {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpEndText:
		return atEnd
	case syntax.OpRepeat:
		return re.Min == 0
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return matchesEmpty(sub, atEnd) })
	case syntax.OpConcat, syntax.OpCapture:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !matchesEmpty(sub, atEnd) })
	}
	return false
}

// canFail reports whether there is a text at whose start re does not match.
func canFail(re *syntax.Regexp) bool { return !matchesEmpty(re, false) }

// ownCharacters returns the characters of a literal or a class, in no order.
func ownCharacters(re *syntax.Regexp) class {
	if re.Op != syntax.OpLiteral {
		return re.Rune
	}
	var c class
	for _, r := range re.Rune {
		c = append(c, r, r)
	}
	return c
}

// characters returns all that re can consume, in no order.
func characters(re *syntax.Regexp) (c class) {
	walk(re, func(part *syntax.Regexp) { c = append(c, ownCharacters(part)...) })
	return c
}

// lastCharacters returns what may have been read last after re, given what may have been before it.
func lastCharacters(re *syntax.Regexp, before class) class {
	switch re.Op {
	case syntax.OpLiteral:
		return ownCharacters(re)[2*len(re.Rune)-2:]
	case syntax.OpCharClass:
		return re.Rune
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			before = lastCharacters(sub, before)
		}
		return before
	}
	var last class
	if matchesEmpty(re, true) {
		last = before
	}
	for _, sub := range re.Sub {
		last = slices.Concat(last, lastCharacters(sub, before))
	}
	return last
}
