package origin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/source"
)

// Restate makes a finding of a line whose cost changed in a kind of profile,
// with what a diagnosis of that profile says of the line.
func Restate(profile string, d query.Difference, line query.LineChange, diagnosed []finding.Finding) finding.Finding {
	usual := map[string]finding.Kind{
		execution.Allocs: finding.Allocation, execution.Heap: finding.RetainedMemory,
		execution.Mutex: finding.LockContention, execution.Block: finding.ChannelWait,
	}
	f := finding.Finding{
		Kind: cmp.Or(usual[profile], finding.Compute), File: line.File, Line: line.Line, Function: source.Symbol(line.Function).Name(),
		Share: min(1, math.Abs(line.Share)), Source: line.Source, Callee: line.Callee,
		Reason: fmt.Sprintf("Its %s went from %s to %s.", d.Type, d.FormatFraction(line.Before), d.FormatFraction(line.After)),
		Advice: "See what changed in this line, in what it calls, or in how often it runs.",
	}
	if i := slices.IndexFunc(diagnosed, func(g finding.Finding) bool { return g.File == f.File && g.Line == f.Line }); i >= 0 {
		f.Kind, f.Advice = diagnosed[i].Kind, diagnosed[i].Advice
		f.Reason += " " + diagnosed[i].Reason
	}
	if !line.Clear {
		f.Notes = []string{"The profiles are too close to be sure of this line; it is the likeliest."}
	}
	direction := "more"
	if line.Delta < 0 {
		direction, f.Advice = "less", "Nothing: this is a gain."
	}
	f.Summary = fmt.Sprintf("%s costs %s %s %s than in the base", f.Function, d.FormatFraction(math.Abs(line.Delta)), direction, d.Type)
	return f
}
