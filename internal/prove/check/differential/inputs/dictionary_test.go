package inputs

import (
	"slices"
	"strconv"
	"testing"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

func TestStressingALargeInputAddsLittle(t *testing.T) {
	table := harness.Value{Kind: harness.List}
	for i := range 2000 {
		table.Elems = append(table.Elems, harness.Value{Kind: harness.Text, Text: strconv.Itoa(i)})
	}
	d := NewDictionary(nil)
	d.Stress(harness.Input{{Args: []harness.Value{{Kind: harness.Text, Text: "lead"}, table}}})
	if !slices.Contains(d.tokens, "lead") || len(d.tokens) > maxWords {
		t.Errorf("there are %d tokens, starting with %q", len(d.tokens), d.tokens[:min(5, len(d.tokens))])
	}
}
