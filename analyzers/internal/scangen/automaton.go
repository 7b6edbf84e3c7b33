package scangen

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode"
)

// maxStates bounds the search of an automaton, which may have exponentially many.
const maxStates = 2000

// A state says how a match that began at the start of the text may go on. It
// holds the instructions that wait for a character or for the end of the text.
type state struct {
	prog    *syntax.Prog
	waiting []uint32
	matched bool // whatever follows
}

func start(re *syntax.Regexp) state {
	prog, _ := syntax.Compile(re.Simplify()) // it has no errors to return
	return state{prog: prog}.follow([]uint32{uint32(prog.Start)}, false)
}

// follow returns the state that some instructions lead to without reading a character.
func (s state) follow(queue []uint32, atEnd bool) state {
	next, seen := state{prog: s.prog}, map[uint32]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		pc := queue[0]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := s.prog.Inst[pc]; {
		case inst.Op == syntax.InstMatch:
			return state{matched: true}
		case inst.Op == syntax.InstAlt:
			queue = append(queue, inst.Out, inst.Arg)
		case inst.Op == syntax.InstNop, inst.Op == syntax.InstCapture, inst.Op == syntax.InstEmptyWidth && atEnd:
			queue = append(queue, inst.Out)
		case inst.Op != syntax.InstFail:
			next.waiting = append(next.waiting, pc)
		}
	}
	slices.Sort(next.waiting)
	return next
}

func (s state) read(r rune) state {
	if s.matched {
		return s
	}
	var queue []uint32
	for _, pc := range s.waiting {
		if inst := s.prog.Inst[pc]; inst.Op != syntax.InstEmptyWidth && inst.MatchRune(r) {
			queue = append(queue, inst.Out)
		}
	}
	return s.follow(queue, false)
}

// accepts reports whether there is a match if the text ends here.
func (s state) accepts() bool { return s.matched || s.follow(slices.Clone(s.waiting), true).matched }

func (s state) dead() bool { return !s.matched && len(s.waiting) == 0 }

func (s state) key() string { return fmt.Sprint(s.matched, s.waiting) }

// letters returns the class of the letters of the alphabet that keep accepts, by index.
func (p *Pattern) letters(keep func(int) bool) (c class) {
	for i, first := range p.alphabet {
		last := rune(unicode.MaxRune)
		if i+1 < len(p.alphabet) {
			last = p.alphabet[i+1] - 1
		}
		if keep(i) {
			c = c.with(first, last)
		}
	}
	return c
}

// firstCharacters returns what a text that re matches may begin with.
func (p *Pattern) firstCharacters(re *syntax.Regexp) class {
	s := start(re)
	return p.letters(func(i int) bool { return !s.read(p.alphabet[i]).dead() })
}

// misleads reports whether a scanner could take the wrong branch of a choice:
// whether, at the start of some text, the branch that it tries matches, and the
// other way through the pattern matches, but the preferred way does not.
func (p *Pattern) misleads(tried, preferred, other *syntax.Regexp) bool {
	seen := map[string]bool{}
	for queue := [][3]state{{start(tried), start(preferred), start(other)}}; len(queue) > 0; queue = queue[1:] {
		t, pr, o := queue[0][0], queue[0][1], queue[0][2]
		key := t.key() + pr.key() + o.key()
		if t.dead() || o.dead() || pr.matched || seen[key] {
			continue
		}
		seen[key] = true
		if t.accepts() && o.accepts() && !pr.accepts() || len(seen) > maxStates {
			return true
		}
		for _, r := range p.alphabet {
			queue = append(queue, [3]state{t.read(r), pr.read(r), o.read(r)})
		}
	}
	return false
}
