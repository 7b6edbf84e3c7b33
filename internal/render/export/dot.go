package export

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// dotText quotes lines as one label.
func dotText(lines ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, escape.Replace(oneLine(line)))
		}
	}
	return `"` + strings.Join(kept, `\n`) + `"`
}

// DOT writes a call graph for Graphviz. Text grows with a node's flat cost, and
// colour deepens with its cumulative cost: red, or blue for a fall from a base.
func DOT(w io.Writer, graph query.CallGraph, title string) error {
	out := bufio.NewWriter(w)
	omitted := ""
	if graph.Omitted > 0 {
		omitted = unit.Plural(graph.Omitted, "smaller node") + " left out; dotted calls pass through them"
	}
	fmt.Fprintf(out, "digraph profile {\n  graph [labelloc=t fontname=Helvetica label=%s]\n", dotText(title, omitted))
	fmt.Fprint(out, "  node [shape=box style=\"filled,rounded\" fontname=Helvetica color=gray40]\n  edge [fontname=Helvetica fontsize=10 color=gray40]\n")
	for i, n := range graph.Nodes {
		position := ""
		if n.File != "" {
			position = strings.TrimSuffix(fmt.Sprintf("%s:%d", path.Base(n.File), n.Line), ":0")
		}
		label := dotText(shortName(n.Function), position,
			fmt.Sprintf("flat %s (%s)", graph.Format(n.Flat), unit.Percent(n.FlatShare)),
			fmt.Sprintf("cum %s (%s)", graph.Format(n.Cum), unit.Percent(n.CumShare)))
		fmt.Fprintf(out, "  n%d [label=%s tooltip=%s fontsize=%.0f fillcolor=%q]\n", i, label, dotText(n.String()), 10+24*emphasis(n.FlatShare), tint(math.Copysign(emphasis(n.CumShare), n.CumShare)))
	}
	for _, e := range graph.Edges {
		style, note := "solid", ""
		if e.Indirect {
			style = "dotted"
		} else if e.Inlined {
			note = " (inline)"
		}
		fmt.Fprintf(out, "  n%d -> n%d [label=%s style=%s penwidth=%.1f]\n", e.Caller, e.Callee, dotText(" "+graph.Format(e.Value), note), style, 0.7+4*emphasis(e.Share))
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}

// emphasis maps a share to between 0 and 1, so that small ones still show.
func emphasis(share float64) float64 { return math.Sqrt(min(math.Abs(share), 1)) }

// tint runs from blue at -1 through near white to red at 1.
func tint(strength float64) string {
	fade := 245 - int(125*math.Abs(strength))
	if strength < 0 {
		return fmt.Sprintf("#%02x%02xf5", fade, (fade+245)/2)
	}
	return fmt.Sprintf("#f5%02x%02x", fade+(245-fade)/6, fade)
}

// shortName drops the directories and type arguments of a Go function's name.
func shortName(name string) string {
	if strings.HasPrefix(name, "[") || strings.ContainsAny(source.Symbol(name).Plain(), " :") {
		return name
	}
	plain := source.Symbol(name).Plain()
	return plain[strings.LastIndexByte(plain, '/')+1:]
}
