// Package export writes profiles in the formats of other tools.
package export

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/whet/whet/internal/query"
)

// oneLine keeps a name from ending its line, or from being illegal in XML.
func oneLine(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\ufffe' || r == '\uffff' {
			return ' '
		}
		return r
	}, name)
}

// Folded writes one line for each stack, as flamegraph.pl and speedscope read.
func Folded(w io.Writer, folded query.Folded) error {
	names := make([]string, len(folded.Names))
	for i, name := range folded.Names {
		// The shape of a generic's struct argument has semicolons of its own.
		names[i] = strings.ReplaceAll(oneLine(name), ";", ",")
	}
	out := bufio.NewWriter(w)
	var path []string
	for _, stack := range folded.Stacks {
		path = path[:0]
		for _, name := range stack.Path {
			path = append(path, names[name])
		}
		fmt.Fprintf(out, "%s %d\n", strings.Join(path, ";"), stack.Value)
	}
	return out.Flush()
}

// Callgrind writes a graph of lines as KCachegrind reads it. A profile does
// not count calls, so each is said to be made once.
func Callgrind(w io.Writer, graph query.CallGraph) error {
	out := bufio.NewWriter(w)
	event := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, graph.Type+"_"+graph.Unit)
	fmt.Fprintf(out, "# callgrind format\nversion: 1\ncreator: whet\npositions: line\nevents: %s\n", event)
	calls := make([][]query.Edge, len(graph.Nodes))
	for _, e := range graph.Edges {
		calls[e.Caller] = append(calls[e.Caller], e)
	}
	files, functions := nameTable{}, nameTable{}
	for i, n := range graph.Nodes {
		fmt.Fprintf(out, "\nfl=%s\nfn=%s\n%d %d\n", files.ref(n.File), functions.ref(n.Function), n.Line, n.Flat)
		for _, e := range calls[i] {
			callee := graph.Nodes[e.Callee]
			fmt.Fprintf(out, "cfl=%s\ncfn=%s\ncalls=1 %d\n%d %d\n", files.ref(callee.File), functions.ref(callee.Function), callee.Line, n.Line, e.Value)
		}
	}
	return out.Flush()
}

// A nameTable spells a name out once, and afterwards gives only its number.
type nameTable map[string]int

func (t nameTable) ref(name string) string {
	if name == "" {
		name = "???"
	}
	if id, ok := t[name]; ok {
		return fmt.Sprintf("(%d)", id)
	}
	t[name] = len(t) + 1
	return fmt.Sprintf("(%d) %s", t[name], oneLine(name))
}
