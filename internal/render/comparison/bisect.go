package comparison

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/bisect"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// Bisection writes the report of bisect.
func Bisection(p *render.Printer, r *bisect.Report) {
	p.Printf("From %s to %s, %s:\n", r.Good.Short(), r.Bad.Short(), unit.Plural(r.Count, "commit"))
	var rows [][]render.Cell
	for _, b := range r.Benchmarks {
		c := b.Change(experiment.Time)
		before, after := b.Sample(experiment.Time, workload.Base), b.Sample(experiment.Time, workload.Head)
		rows = append(rows, append(slowdownRow(b.Name, before.Figure(), after.Figure(), c), verdict(c.Verdict)))
	}
	p.Table("lrlrrll", nil, rows)
	for _, c := range r.Commits {
		culprit(p, c)
	}
	p.Printf("\n")
	p.Paragraph("", bisectionSummary(r))
	p.Stored(r.Run)
}

func slowdownRow(name string, before, after float64, c stats.Change) []render.Cell {
	return []render.Cell{
		plain("  " + shortName(name)), plain(value(before, experiment.Time)), faint("→"), plain(value(after, experiment.Time)),
		plain(percent(c.Percent, 2)), faint(interval(c)),
	}
}

func culprit(p *render.Printer, c *bisect.Culprit) {
	p.Printf("\n")
	if c.Range == nil {
		p.Printf("%s %s\n", p.Styled(render.Bad, c.Short()), p.Styled(render.Bold, render.Clean(c.Subject)))
		p.Printf("  %s\n", p.Styled(render.Faint, render.Clean(c.Author)+", "+c.Date.Format(time.DateOnly)))
	} else {
		commitRange(p, c)
	}
	if c.Merge != nil {
		p.Paragraph("  ", "It came in with "+titleOf(*c.Merge)+".")
	}
	var rows [][]render.Cell
	for _, s := range c.Benchmarks {
		if s.Before > 0 {
			rows = append(rows, slowdownRow(s.Name, s.Before, s.After, s.Change))
		}
	}
	p.Table("lrlrrl", nil, rows)
	if c.OnlyTests {
		p.Paragraph("  ", "It changed only tests or their data, so the benchmark may do more work with code that is no slower.")
	}
	writeOrigin(p, c.Origin)
}

func commitRange(p *render.Printer, c *bisect.Culprit) {
	const mostShown = 10
	count, heading := unit.Plural(c.Range.Count, "commit"), ""
	switch c.Range.Cause {
	case bisect.Unmeasurable:
		heading = fmt.Sprintf("One of %s, which cannot be told apart because only the last can be measured:", count)
	case bisect.Gradual:
		heading = fmt.Sprintf("Spread over %s, of which none is slower by enough to prove:", count)
	default:
		heading = fmt.Sprintf("Narrowed to %s; go on with --good %s --bad %s:", count, c.Against.Short(), c.Short())
	}
	p.Printf("%s\n", p.Styled(render.Bold, heading))
	shown := c.Range.Commits[:min(mostShown-1, c.Range.Count-1)]
	for _, commit := range shown {
		p.Printf("  %s %s\n", p.Styled(render.Bad, commit.Short()), render.Clean(commit.Subject))
	}
	if left := c.Range.Count - 1 - len(shown); left > 0 {
		p.Printf("  %s\n", p.Styled(render.Faint, fmt.Sprintf("… %d more …", left)))
	}
	p.Printf("  %s %s\n", p.Styled(render.Bad, c.Short()), render.Clean(c.Subject))
}

func bisectionSummary(r *bisect.Report) string {
	var sentences []string
	switch r.Verdict {
	case bisect.Found:
		what := "commit"
		if slices.ContainsFunc(r.Commits, func(c *bisect.Culprit) bool { return c.Range != nil }) {
			what = "place"
		}
		sentences = append(sentences, fmt.Sprintf("Found %s in %s.", unit.Plural(len(r.Commits), what), unit.Plural(len(r.Measurements), "comparison")))
		if most := unexplained(r); most > r.Margin {
			sentences = append(sentences, fmt.Sprintf("A further slowdown of up to %.1f%% cannot be ruled out.", most))
		}
	case bisect.NoRegression:
		most := r.Margin
		for _, b := range r.Benchmarks {
			most = max(most, b.Change(experiment.Time).High)
		}
		if most > r.Margin {
			sentences = append(sentences, fmt.Sprintf("No regression was found, though one of up to %.1f%% cannot be ruled out; a larger --budget narrows that.", most))
		} else {
			sentences = append(sentences, fmt.Sprintf("No regression: nothing is more than %g%% slower.", r.Margin))
		}
	case bisect.Inconclusive:
		sentences = append(sentences, "It may be slower, but the measurements are too noisy to find a commit. Try a larger --budget, or a quieter machine.")
	default:
		sentences = append(sentences, "The search did not finish.")
	}
	if len(r.Skipped) > 0 {
		sentences = append(sentences, fmt.Sprintf("Skipped %s that could not be measured.", unit.Plural(len(r.Skipped), "commit")))
	}
	return strings.Join(append(sentences, fmt.Sprintf("Intervals are %.4g%%.", 100*(1-r.Alpha))), " ")
}

// unexplained returns the largest slowdown, in percent, that could be hiding before or after the culprits.
func unexplained(r *bisect.Report) (most float64) {
	for _, m := range r.Measurements {
		if m.Purpose == bisect.Rest && m.Change.Verdict != stats.Worse {
			most = max(most, m.Change.High)
		}
	}
	return most
}

// titleOf names a commit by its id and the start of its subject.
func titleOf(c version.Commit) string {
	const longest = 50
	if subject := []rune(c.Subject); len(subject) > longest {
		c.Subject = string(subject[:longest-1]) + "…"
	}
	return fmt.Sprintf("%s (%s)", c.Short(), render.Clean(c.Subject))
}

// Measurement returns a line that says how one comparison of a bisection came out.
func Measurement(m bisect.Measurement) string {
	return strings.TrimSpace(fmt.Sprintf("%-7s  #%d against #%d, %s: %s %s %s", m.Purpose, m.To.Position, m.From.Position, titleOf(m.To.Commit),
		render.Clean(shortName(m.Name)), percent(m.Change.Percent, 1), interval(m.Change)))
}

// Skip returns a line that says why a bisection stepped over a commit.
func Skip(s bisect.Skip) string {
	why := "it fails, or lacks the benchmark"
	if s.Cause == bisect.DoesNotBuild {
		why = "it does not build"
	}
	return fmt.Sprintf("skip     %s: %s", titleOf(s.Commit), why)
}
