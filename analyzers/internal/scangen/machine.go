package scangen

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// maxMachineStates is the largest state machine that a reviewer can follow.
const maxMachineStates = 10

// A machineState is a state of the smallest deterministic automaton of a pattern.
type machineState struct {
	example string // a shortest text that leads here
	accepts bool
	next    []int // by letter of the alphabet
}

// machine returns the states that decide whether the pattern matches. The first is the start.
func (p *Pattern) machine() ([]machineState, bool) {
	tree := normalise(p.tree, false)
	if !p.anchored {
		tree = concat(repeat(class{0, unicode.MaxRune}.node(), 0, unbounded, 0), tree)
	}
	queue, states := []state{start(tree)}, []machineState{{}}
	numbers := map[string]int{queue[0].key(): 0}
	for i := 0; i < len(queue); i++ {
		if i == maxStates {
			return nil, false
		}
		states[i].accepts = queue[i].accepts()
		states[i].next = make([]int, len(p.alphabet))
		for _, letter := range p.byLegibility() {
			next := queue[i].read(p.alphabet[letter])
			if _, ok := numbers[next.key()]; !ok {
				numbers[next.key()] = len(queue)
				queue, states = append(queue, next), append(states, machineState{example: states[i].example + string(p.alphabet[letter])})
			}
			states[i].next[letter] = numbers[next.key()]
		}
	}
	return minimise(states), true
}

// byLegibility orders the alphabet so that examples use printable characters where they can.
func (p *Pattern) byLegibility() []int {
	var lower, printable, others []int
	for i, r := range p.alphabet {
		switch {
		case 'a' <= r && r <= 'z':
			lower = append(lower, i)
		case unicode.IsPrint(r):
			printable = append(printable, i)
		default:
			others = append(others, i)
		}
	}
	return slices.Concat(lower, printable, others)
}

// minimise merges the states that no text tells apart, by Moore's algorithm.
func minimise(states []machineState) []machineState {
	group := make([]int, len(states))
	for count := 0; ; {
		var merged []machineState
		numbers, refined := map[string]int{}, make([]int, len(states))
		for i, s := range states {
			s.next = slices.Clone(s.next)
			for letter, next := range s.next {
				s.next[letter] = group[next]
			}
			key := fmt.Sprint(s.accepts, group[i], s.next)
			if _, ok := numbers[key]; !ok {
				numbers[key], merged = len(merged), append(merged, s)
			}
			refined[i] = numbers[key]
		}
		if len(merged) == count {
			return merged
		}
		group, count = refined, len(merged)
	}
}

// machine spells the body of a function that tests s with a state machine.
func (g *generator) machine() string {
	states, ok := g.Pattern.machine()
	// A state that is never left needs no case, since the answer is known on entering it.
	var open []int
	for i, s := range states {
		if slices.ContainsFunc(s.next, func(next int) bool { return next != i }) {
			open = append(open, i)
		}
	}
	if !ok || len(open) > maxMachineStates {
		g.obstacle = TooLong
		return ""
	}
	if len(open) == 0 {
		return fmt.Sprintf("return %t\n", states[0].accepts)
	}
	var cases strings.Builder
	var accepting []string
	for number, i := range open {
		fmt.Fprintf(&cases, "case %d: // as after %s\nswitch {\n", number, quote(states[i].example))
		move := func(to int) string {
			switch {
			case to == i:
				return ""
			case slices.Contains(open, to):
				return fmt.Sprintf("state = %d\n", slices.Index(open, to))
			}
			return fmt.Sprintf("return %t\n", states[to].accepts)
		}
		next := states[i].next
		usual := next[len(next)-1]
		for _, to := range slices.Compact(slices.Sorted(slices.Values(next))) {
			if to == usual {
				continue
			}
			var tests []string
			for _, term := range g.letters(func(letter int) bool { return next[letter] == to }).terms("c") {
				tests = append(tests, term.holds)
			}
			fmt.Fprintf(&cases, "case %s:\n%s", strings.Join(tests, ", "), move(to))
		}
		if usual != i {
			cases.WriteString("default:\n" + move(usual))
		}
		cases.WriteString("}\n")
		if states[i].accepts {
			accepting = append(accepting, fmt.Sprint("state == ", number))
		}
	}
	if len(accepting) == 0 {
		accepting = []string{"false"}
	}
	character := "_, c := "
	if !strings.Contains(cases.String(), "switch {\ncase ") { // the pattern only counts characters
		character = ""
	}
	return fmt.Sprintf("state := 0\nfor %srange %s {\nswitch state {\n%s}\n}\nreturn %s\n", character, g.asString("s"), &cases, strings.Join(accepting, " || "))
}

// literalTest spells the test for a pattern that is plain text between optional anchors, or returns "".
func (g *generator) literalTest() string {
	items := sequence(normalise(g.tree, false))
	atEnd := len(items) == 2 && items[1].Op == syntax.OpEndText
	if len(items) != 1 && !atEnd || items[0].Op != syntax.OpLiteral {
		return ""
	}
	text := string(items[0].Rune)
	switch {
	case g.anchored && atEnd:
		return g.asString("s") + " == " + quote(text)
	case g.anchored:
		return g.find("HasPrefix", "s", text)
	case atEnd:
		return g.find("HasSuffix", "s", text)
	}
	return g.find("Contains", "s", text)
}
