package scangen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A position is an index into the text: a variable, if any, plus a constant.
type position struct {
	variable string
	offset   int
}

func (p position) plus(n int) position { return position{p.variable, p.offset + n} }

func (p position) String() string {
	if p.variable == "" {
		return strconv.Itoa(p.offset)
	}
	if p.offset == 0 {
		return p.variable
	}
	return fmt.Sprintf("%s+%d", p.variable, p.offset)
}

// compare spells a comparison of p with the length of the text.
func (p position) compare(op string) string {
	if p.variable == "" {
		return fmt.Sprintf("len(s) %s %s", strings.NewReplacer("<", ">", ">", "<").Replace(op), p)
	}
	return fmt.Sprintf("%s %s len(s)", p, op)
}

func (p position) rest() string { return strings.TrimSuffix(fmt.Sprintf("s[%s:]", p), "[0:]") }

func (p position) upTo(end position) string {
	return strings.Replace(fmt.Sprintf("s[%s:%s]", p, end), "[0:", "[:", 1)
}

// A block is the code of one branch of a pattern, while it is being written.
// It changes no variable of an outer block until the whole branch has matched.
type block struct {
	code *strings.Builder
	at   position

	// onFailure leaves the block. If it is empty, each step is nested in an if
	// statement that tests the one before, and open counts those.
	onFailure string
	open      int

	// The statement and the conditions that are not written yet, so that they can share an if.
	statement  string
	conditions []condition

	inherited int            // how many position variables the outer blocks have
	own       []string       // those that it declared itself
	pinned    map[string]int // those that a submatch still needs

	submatches   map[int]string // their values so far, to be stored if the branch matches
	destinations map[int]string // where they are stored, if not in m
}

func (b *block) branch(onFailure string, destinations map[int]string) *block {
	return &block{
		code: b.code, at: b.at, onFailure: onFailure, inherited: b.inherited + len(b.own),
		pinned: map[string]int{}, submatches: map[int]string{}, destinations: destinations,
	}
}

func (b *block) require(holds, fails string) {
	b.conditions = append(b.conditions, condition{operand(holds), fails})
}

// tests returns the waiting conditions as one, and forgets them.
func (b *block) tests() condition {
	var holds, fails []string
	for _, c := range b.conditions {
		holds, fails = append(holds, c.holds), append(fails, c.fails)
	}
	b.conditions = nil
	// A long chain is easier to read with a line to each step.
	const perLine = 3
	gap := " "
	if len(holds) > perLine {
		gap = "\n"
	}
	return condition{strings.Join(holds, " &&"+gap), strings.Join(fails, " ||"+gap)}
}

// flush writes what is waiting.
func (b *block) flush() {
	statement, tests := b.statement, b.tests()
	b.statement = ""
	// A variable of a branch must go out of scope with it, even if no if statement holds it.
	if b.onFailure == "" && b.open == 0 && tests.holds == "" && strings.Contains(statement, ":=") {
		b.code.WriteString("{\n")
		b.open++
	}
	if statement != "" && (b.onFailure != "" || tests.holds == "") {
		b.code.WriteString(statement + "\n")
		statement = ""
	}
	switch {
	case tests.holds == "":
	case b.onFailure != "":
		fmt.Fprintf(b.code, "if %s {\n%s\n}\n", tests.fails, b.onFailure)
	case statement != "":
		fmt.Fprintf(b.code, "if %s; %s {\n", statement, tests.holds)
		b.open++
	default:
		fmt.Fprintf(b.code, "if %s {\n", tests.holds)
		b.open++
	}
}

func (b *block) line(format string, args ...any) {
	b.flush()
	fmt.Fprintf(b.code, format+"\n", args...)
}

// assign puts a value in a position variable whose old value is not needed, and
// returns the variable. That of the present position is kept, unless it is spent.
func (b *block) assign(value string, spent bool) position {
	b.flush()
	free := func(v string) bool { return slices.Contains(b.own, v) && b.pinned[v] == 0 }
	if spent && free(b.at.variable) {
		b.statement = assignment(b.at.variable, value)
		return position{variable: b.at.variable}
	}
	for _, v := range b.own {
		if free(v) && v != b.at.variable {
			b.statement = assignment(v, value)
			return position{variable: v}
		}
	}
	const letters = "ijklnpq"
	n := b.inherited + len(b.own)
	v := fmt.Sprint("pos", n)
	if n < len(letters) {
		v = letters[n : n+1]
	}
	b.own, b.statement = append(b.own, v), v+" := "+value
	return position{variable: v}
}

func assignment(v, value string) string {
	switch step, relative := strings.CutPrefix(value, v+"+"); {
	case value == v:
		return ""
	case relative && step == "1":
		return v + "++"
	case relative:
		return v + " += " + step
	}
	return v + " = " + value
}

func (b *block) destination(submatch int) string {
	return cmp.Or(b.destinations[submatch], fmt.Sprintf("m[%d]", submatch))
}

// store writes the submatches, once nothing in the block can fail.
func (b *block) store() {
	for _, i := range slices.Sorted(maps.Keys(b.submatches)) {
		b.line("%s = %s", b.destination(i), b.submatches[i])
	}
	clear(b.submatches)
}

// commit ends a branch that has matched, and hands its position to the outer block.
func (b *block) commit(to position) {
	b.flush()
	b.store()
	if statement := assignment(to.variable, b.at.String()); statement != "" {
		b.line("%s", statement)
	}
	b.code.WriteString(strings.Repeat("}\n", b.open))
}
