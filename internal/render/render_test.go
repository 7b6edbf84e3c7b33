package render

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/vet"
)

func TestJSONHasNoNullLists(t *testing.T) {
	type row struct{ Cells []int }
	type embedded struct{ Inner []string }
	rows := []*row{{}}
	var out bytes.Buffer
	err := JSON(&out, struct {
		embedded
		Rows []*row
		Env  map[string][]int
		Any  any
		When time.Time
	}{Rows: rows, Any: row{}})
	got := strings.Join(strings.Fields(out.String()), "")
	if want := `{"Inner":[],"Rows":[{"Cells":[]}],"Env":{},"Any":{"Cells":[]},"When":"0001-01-01T00:00:00Z"}`; err != nil || got != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	if rows[0].Cells != nil {
		t.Error("JSON changed its argument")
	}
}

func TestTerminalWrapsAndErases(t *testing.T) {
	var out bytes.Buffer
	p := &Printer{w: &out, width: 16}
	progress := NewProgress(p)
	progress.Step("building a long name")
	progress.Clear()
	p.Paragraph("  ", "one two three four \x1b[2J")
	if got, want := out.String(), "whet: building \r\x1b[K  one two three\n  four \uFFFD[2J\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWarningsAndFiguresWrapClearOfTheirLabels(t *testing.T) {
	for width, want := range map[int]string{
		0:  "warning: one two three four\n    output as it was\n  memory      1 B old 2 MiB stacks\n",
		24: "warning: one two three\n         four\n    output as it was\n  memory      1 B old\n              2 MiB\n              stacks\n",
	} {
		var out bytes.Buffer
		p := &Printer{w: &out, width: width}
		p.Warnings([]finding.Warning{{Message: "one two three four\n    output as it was"}})
		p.field("memory", "1 B old 2 MiB stacks")
		if out.String() != want {
			t.Errorf("at width %d, got\n%swant\n%s", width, &out, want)
		}
	}
}

func TestManyUnrankedMatchesPointToAProfile(t *testing.T) {
	for _, c := range []struct {
		count int
		cost  string
		hint  bool
	}{{3, "", false}, {50, "", true}, {50, "4% of CPU", false}} {
		var out bytes.Buffer
		match := vet.Finding{Finding: finding.Finding{Cost: c.cost}}
		NewPrinter(&out).VetSummary(&vet.Report{Findings: slices.Repeat([]vet.Finding{match}, c.count)})
		if strings.Contains(out.String(), "--profile") != c.hint {
			t.Errorf("%+v: got %q", c, &out)
		}
	}
}

func TestPipeGetsPlainLines(t *testing.T) {
	var out bytes.Buffer
	p := NewPrinter(&out)
	NewProgress(p).Step("building")
	p.Table("lr", []string{"name", "n"}, [][]Cell{{{"é", Bad}, {"100", ""}}})
	if got, want := out.String(), "whet: building\nname    n\né     100\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
