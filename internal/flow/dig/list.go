package dig

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/recording/locate"
)

// A Listing is the source of some functions, with the cost of each line.
type Listing struct {
	query.Measure
	Functions []ListedFunction `json:"functions"`
	Context
}

// A ListedFunction is a function's lines. Long stretches with no cost are left out.
type ListedFunction struct {
	query.Node
	Found bool         `json:"source_found"`
	Lines []ListedLine `json:"lines"`
}

// A ListedLine is a line of source.
type ListedLine struct {
	Line int `json:"line"`
	query.Cost
	Source    string `json:"source"`
	Decisions []Note `json:"decisions"`
}

// A Note is a decision of the compiler's.
type Note struct {
	Kind   optlog.Kind `json:"kind"`
	Column int         `json:"column"`
	Detail string      `json:"detail"`
}

// List returns the source of the functions that match a regular expression,
// with the compiler's decisions if withDecisions is set.
func (s *Session) List(ctx context.Context, pattern string, withDecisions bool) (*Listing, error) {
	breakdowns, err := s.view.Breakdowns(pattern)
	if err != nil {
		return nil, err
	}
	breakdowns = limited(s, breakdowns)
	files := make([]*locate.File, len(breakdowns))
	var fitting []*locate.File
	for i, b := range breakdowns {
		files[i] = s.finder.Find(b.Function, b.File)
		if s.checkSource(b, files[i]) {
			fitting = append(fitting, files[i])
		}
	}
	var logs map[*locate.File]*optlog.Log
	if withDecisions {
		logs = s.compilerLogs(ctx, fitting)
	}
	listing := &Listing{Measure: s.view.Measure}
	for i, b := range breakdowns {
		listing.Functions = append(listing.Functions, listFunction(b, files[i], logs[files[i]]))
	}
	listing.Context = s.Context
	return listing, ctx.Err()
}

// checkSource warns of a file that is missing or has changed, and reports
// whether its text can be taken for what was profiled.
func (s *Session) checkSource(b query.Breakdown, file *locate.File) bool {
	var sampled []int
	for _, part := range b.Parts {
		sampled = append(sampled, part.Line)
	}
	switch {
	case b.File == "":
		s.warn(finding.Warningf("no-source", "The profile gives no file or line for some functions, as folded stacks never do; whet top and peek need none."))
	case file == nil:
		s.warn(finding.Warningf("no-source", "Cannot find %s as it was profiled. Run whet in its module, or name a checkout with --source_path.", b.File))
	case file.Origin == locate.Stored:
		if file.EditedSince(s.recorded()) {
			s.warn(finding.Warningf("source-changed", "%s has changed since the run. It is shown as it was then.", file.Path))
		}
		return true
	case !file.Fits(b.Function, b.StartLine, sampled):
		s.warn(finding.Warningf("source-changed", "%s has changed since it was profiled, so costs are beside the wrong lines. Profile again, or name the old source with --source_path.", file.Path))
	case file.EditedSince(s.recorded()) && s.finder.Editable(file):
		s.warn(finding.Warningf("source-changed", "%s was written after the profile was taken, and may have changed.", file.Path))
		return true
	default:
		return true
	}
	return false
}

// A function of up to wholeFunction lines is shown whole; a longer one, only
// within contextLines of its start and of the lines that have a cost.
const (
	wholeFunction = 60
	contextLines  = 3
)

func listFunction(b query.Breakdown, file *locate.File, log *optlog.Log) ListedFunction {
	listed := ListedFunction{Node: b.Node, Found: file != nil}
	costs := map[int]query.Cost{}
	var numbers []int
	for _, part := range b.Parts {
		costs[part.Line], numbers = part.Cost, append(numbers, part.Line)
	}
	if len(numbers) == 0 { // in a difference, its lines can cancel out
		return listed
	}
	listed.Line = numbers[0]
	if file != nil {
		listed.File = file.Path
		listed.Line, numbers = withContext(file, b.StartLine, numbers)
	}
	for _, n := range numbers {
		line := ListedLine{Line: n, Cost: costs[n]}
		if file != nil {
			line.Source, _ = file.Line(n)
			line.Decisions = notes(log.At(file.Path, n))
		}
		listed.Lines = append(listed.Lines, line)
	}
	return listed
}

// withContext returns a function's first line and all those to show.
func withContext(file *locate.File, start int, sampled []int) (first int, shown []int) {
	if start == 0 {
		start, _ = file.Enclosing(sampled[0])
	}
	first = start
	last, known := file.Extent(start)
	if !known {
		first, last = max(1, sampled[0]-contextLines), sampled[len(sampled)-1]+contextLines
	}
	reach := contextLines
	if last-first < wholeFunction {
		reach = wholeFunction
	}
	shown = slices.Clone(sampled)
	for _, centre := range append(sampled, first) {
		for n := max(first, centre-reach); n <= min(last, centre+reach); n++ {
			if _, exists := file.Line(n); exists {
				shown = append(shown, n)
			}
		}
	}
	slices.Sort(shown)
	return first, slices.Compact(shown)
}

// notes keeps the decisions that bear on a line's cost; whet explain has the rest.
func notes(decisions []optlog.Decision) (kept []Note) {
	for _, d := range decisions {
		if !d.Minor() && d.Kind != optlog.Stack {
			kept = append(kept, Note{d.Kind, d.Column, d.Detail})
		}
	}
	return kept
}
