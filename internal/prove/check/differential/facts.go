package differential

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// A key identifies one fact in the outcomes of one input.
type key struct {
	after   int
	subject string
}

func keyOf(f harness.Fact) key { return key{f.After, f.Subject} }

func isFlag(f harness.Fact) bool { return f.Form == harness.Flag || f.Form == harness.Hazard }

func index(facts []harness.Fact) map[key]harness.Fact {
	byKey := make(map[key]harness.Fact, len(facts))
	for _, f := range slices.Backward(facts) {
		byKey[keyOf(f)] = f
	}
	return byKey
}

// A mismatch is one fact as each version has it.
type mismatch struct{ before, after harness.Fact }

// mismatches returns the facts on which two outcomes disagree, earliest first.
// A fact that only one has, such as a new field, is no disagreement: anything
// that decides whether it exists is a fact too.
func mismatches(base, head []harness.Fact) (found []mismatch) {
	if slices.Equal(base, head) {
		return nil
	}
	inBase, inHead := index(base), index(head)
	// A flag is false where it is missing, unless that run stopped short of it.
	complete := func(facts []harness.Fact) bool {
		return len(facts) < harness.MaxFacts && !slices.ContainsFunc(facts, func(f harness.Fact) bool { return f.Form == harness.Ending && f.Text != harness.Returned })
	}
	flags := complete(base) && complete(head)
	for _, before := range base {
		after, ok := inHead[keyOf(before)]
		switch {
		case ok && after.Text != before.Text && before == inBase[keyOf(before)]:
			found = append(found, mismatch{before, after})
		case !ok && flags && before.Form == harness.Flag:
			found = append(found, mismatch{withText(before, "true"), withText(before, "false")})
		}
	}
	for _, after := range head {
		if _, ok := inBase[keyOf(after)]; !ok && flags && isFlag(after) {
			found = append(found, mismatch{withText(after, "false"), withText(after, "true")})
		}
	}
	return found
}

func withText(f harness.Fact, text string) harness.Fact {
	f.Text = text
	return f
}

// A variation is what changes between runs of the base on one input: the order
// of a map, the time, an address.
type variation struct {
	first  []harness.Fact
	byKey  map[key]harness.Fact
	keys   map[key]bool    // the facts that varied
	roots  map[string]bool // the variables that hold them
	groups map[key]bool    // the groups whose contents varied, and not only their order
}

func newVariation(first []harness.Fact) *variation {
	return &variation{first: first, byKey: index(first), keys: map[key]bool{}, roots: map[string]bool{}, groups: map[key]bool{}}
}

var (
	variableName = regexp.MustCompile(harness.NameMark + `\w+`)
	subscript    = regexp.MustCompile(`\[\d+\]`)
)

// groupOf puts a fact with those of the other elements of the same slices.
func groupOf(f harness.Fact) key { return key{f.After, subscript.ReplaceAllString(f.Subject, "[i]")} }

// contents returns how often each byte occurs in each group's facts, which stays
// the same however the elements, or the lines of a text, are ordered.
func contents(facts []harness.Fact) map[key]*[256]int32 {
	counts := map[key]*[256]int32{}
	for _, f := range facts {
		group := groupOf(f)
		if counts[group] == nil {
			counts[group] = new([256]int32)
		}
		for _, b := range []byte(f.Text) {
			counts[group][b]++
		}
	}
	return counts
}

// add takes in another run of the base.
func (v *variation) add(facts []harness.Fact) {
	if slices.Equal(v.first, facts) {
		return
	}
	other := index(facts)
	for _, pair := range [][2]map[key]harness.Fact{{v.byKey, other}, {other, v.byKey}} {
		for k, f := range pair[0] {
			if same, ok := pair[1][k]; !ok || same.Text != f.Text {
				v.keys[k], v.roots[variableName.FindString(f.Subject)] = true, true
			}
		}
	}
	was, now := contents(v.first), contents(facts)
	for group, counts := range was {
		if now[group] == nil || *now[group] != *counts {
			v.groups[group] = true
		}
	}
}

// unexplained returns the mismatches between the base and the head that the
// base's own variation does not account for.
func (v *variation) unexplained(head []harness.Fact) (left []mismatch) {
	var was, now map[key]*[256]int32
	for _, m := range mismatches(v.first, head) {
		// If some elements moved, one that stayed in place may have done so by chance.
		mayHaveMoved := v.roots[variableName.FindString(m.before.Subject)] && subscript.MatchString(m.before.Subject)
		if !v.keys[keyOf(m.before)] && !mayHaveMoved {
			left = append(left, m)
			continue
		}
		if was == nil {
			was, now = contents(v.first), contents(head)
		}
		if group := groupOf(m.before); !isFlag(m.before) && !v.groups[group] && was[group] != nil && now[group] != nil && *was[group] != *now[group] {
			m.before.Form, m.before.Subject = harness.Described, m.before.Subject+", in whatever order"
			left = append(left, m)
		}
	}
	return left
}

// hidesResults reports whether every result varied, so that the input shows nothing.
func (v *variation) hidesResults() bool {
	results := 0
	for _, f := range v.first {
		if !strings.Contains(f.Subject, harness.NameMark) || f.Text == `"<nil>"` || strings.HasSuffix(f.Subject, " == nil") {
			continue
		}
		if results++; !v.groups[groupOf(f)] {
			return false
		}
	}
	return results > 0
}

// clearest returns the first mismatch that a test can check, or else the first.
func clearest(all []mismatch) mismatch {
	return all[max(0, slices.IndexFunc(all, func(m mismatch) bool {
		return m.before.Form != harness.Described && !strings.Contains(m.before.Subject+m.before.Check, harness.NoExpression)
	}))]
}
