package export

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
)

const awkward = "a<b>&\"c\\\";\n]]></title>\x01"

func awkwardView(t *testing.T) *query.View {
	t.Helper()
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "cpu", Unit: "nanoseconds"}}})
	main := b.Frame(stacks.Frame{Function: "main.main", File: "main.go", Line: 3})
	b.Add([]stacks.FrameID{b.Frame(stacks.Frame{Function: awkward, File: "a.cc", Line: 7}), main}, []int64{30})
	b.Add([]stacks.FrameID{main}, []int64{10})
	v, err := query.NewView(b.Profile(), query.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestNamesStayText(t *testing.T) {
	v := awkwardView(t)
	var svg, folded, dot, callgrind strings.Builder
	for _, err := range []error{
		Flame(&svg, v.Fold(query.Functions).Flame(MinFlameWidth), awkward),
		Folded(&folded, v.Fold(query.Functions)),
		DOT(&dot, v.CallGraph(query.Functions, query.Trim{}, 0), "title"),
		Callgrind(&callgrind, v.CallGraph(query.Lines, query.Trim{}, 0)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	var picture struct {
		Titles []string `xml:"g>g>title"`
	}
	if err := xml.Unmarshal([]byte(svg.String()), &picture); err != nil {
		t.Fatal(err)
	}
	if want := oneLine(awkward) + " (30 ns, 75%)"; len(picture.Titles) != 3 || picture.Titles[2] != want {
		t.Errorf("the boxes are %q, want three, ending with %q", picture.Titles, want)
	}
	for got, want := range map[string]string{
		folded.String():    "main.main 10\nmain.main;a<b>&\"c\\\", ]]></title>  30\n",
		dot.String():       `tooltip="a<b>&amp;\"c\\\"; ]]></title> "`,
		callgrind.String(): "fl=(1) main.go\nfn=(1) main.main\n3 10\ncfl=(2) a.cc\ncfn=(2) " + oneLine(awkward) + "\ncalls=1 7\n3 30\n\nfl=(2)\nfn=(2)\n7 30\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}
