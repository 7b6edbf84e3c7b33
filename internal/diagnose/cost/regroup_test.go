package cost_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

const program = `package main

func isSpace(c byte) bool { return c == ' ' }

func trim(line []byte) {
	for i := 0; i < len(line); i++ {
		if isSpace(line[i]) || line[i] == '\t' {
		}
	}
}

func find(users []User, id int) *User {
	for _, u := range users {
		if u.id == id {
			return &u
		}
	}
	return nil
}

func hash(x int) int {
	x *= 31
	return x
}

func count(word []byte) { counts[string(word)]++ }
`

type withSource struct{ madeUp }

func (withSource) Source(file string) (string, []byte) { return file, []byte(program) }

// sampledAt is like sampled, with the program's source. A frame of it is NAME:LINE.
func sampledAt(chains ...string) withSource {
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, {Name: "cpu", Unit: "nanoseconds"}}})
	for _, chain := range chains {
		var stack []stacks.FrameID
		for _, word := range slices.Backward(strings.Fields(chain)) {
			word, inlined := strings.CutSuffix(word, "/inlined")
			f := stacks.Frame{Function: word, File: "runtime/file.go", Inlined: inlined}
			if name, line, own := strings.Cut(word, ":"); own {
				f.Function, f.File = "main."+name, "/app/main.go"
				f.Line, _ = strconv.Atoi(line)
			}
			stack = append(stack, b.Frame(f))
		}
		b.Add(stack, []int64{250, 1e9})
	}
	return withSource{madeUp{execution.CPU: b}}
}

func TestAdviceOnComputationNamesWhatRepeatsIt(t *testing.T) {
	for stack, want := range map[string]string{
		"trim:7 isSpace:3/inlined": `^compute trim .*loop over line at line 6.*most bytes of line`,
		"find:14":                  `searches users`,
		"load:40 hash:22":          `^compute hash .*Have load call it less often`,
	} {
		expect(t, diagnose(t, sampledAt(stack)), want)
	}
}

func TestOneLineGetsOneFinding(t *testing.T) {
	d := diagnose(t, sampledAt("count:26 runtime.mapassign_faststr", "count:26 runtime.mapassign_faststr", "count:26 runtime.slicebytetostring", "count:26"))
	if len(d.Findings) != 1 || d.Findings[0].Kind != finding.MapAccess || d.Findings[0].Share != 1 {
		t.Fatalf("got %+v", d.Findings)
	}
	expect(t, d, "conversion on this line, with 25% of CPU")
}

func TestAFlatProfileIsSummedByFunction(t *testing.T) {
	// Each stack has 2%, which is too little to report.
	chains := []string{"parse:50", "parse:51 runtime.newobject", "parse:52 hash:22/inlined"}
	for i := len(chains); i < 50; i++ {
		chains = append(chains, fmt.Sprintf("f%d:60", i))
	}
	d := diagnose(t, sampledAt(chains...))
	if len(d.Findings) != 1 || d.Findings[0].Function != "parse" || math.Abs(d.Findings[0].Share-0.06) > 1e-9 {
		t.Fatalf("got %+v", d.Findings)
	}
	if !strings.HasPrefix(d.Basis, "94% of CPU") {
		t.Errorf("the basis is %q", d.Basis)
	}
}
