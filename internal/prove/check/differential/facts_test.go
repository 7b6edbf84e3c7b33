package differential

import (
	"fmt"
	"testing"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// resultList returns the facts of a call that returned a slice with these elements.
func resultList(elements ...string) []harness.Fact {
	facts := []harness.Fact{{After: 1, Subject: harness.TheCall, Text: harness.Returned, Form: harness.Ending}}
	for i, e := range elements {
		facts = append(facts, harness.Fact{After: 1, Subject: fmt.Sprintf("%s[%d]", harness.ResultName(1, 0), i), Text: e, Form: harness.Literal})
	}
	return facts
}

func TestOnlyWhatTheBaseVariesInIsExcused(t *testing.T) {
	hazard := harness.Fact{After: 1, Subject: "the call writes past the end", Form: harness.Hazard}
	for name, c := range map[string]struct {
		base    [][]harness.Fact
		head    []harness.Fact
		differs bool
	}{
		"equal":                        {[][]harness.Fact{resultList("a", "b")}, resultList("a", "b"), false},
		"another element":              {[][]harness.Fact{resultList("a", "b")}, resultList("a", "c"), true},
		"a steady order, changed":      {[][]harness.Fact{resultList("a", "b"), resultList("a", "b")}, resultList("b", "a"), true},
		"map order":                    {[][]harness.Fact{resultList("a", "b", "c"), resultList("b", "a", "c")}, resultList("c", "b", "a"), false},
		"map order, with a wrong key":  {[][]harness.Fact{resultList("a", "b", "c"), resultList("b", "a", "c")}, resultList("d", "b", "a"), true},
		"a clock":                      {[][]harness.Fact{resultList("a", "1"), resultList("a", "2")}, resultList("a", "3"), false},
		"a hazard that the head adds":  {[][]harness.Fact{resultList("a")}, append(resultList("a"), hazard), true},
		"a hazard that the head mends": {[][]harness.Fact{append(resultList("a"), hazard)}, resultList("a"), false},
	} {
		varied := newVariation(c.base[0])
		for _, again := range c.base[1:] {
			varied.add(again)
		}
		if left := varied.unexplained(c.head); (len(left) > 0) != c.differs {
			t.Errorf("%s: the mismatches left are %v", name, left)
		}
	}
}
