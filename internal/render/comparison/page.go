package comparison

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// A Page is a report in words and tables, which [Page.Text] or [Page.Markdown] writes.
type Page struct {
	report *compare.Report
	sheets []*sheet
	notes  [][]string // paragraphs of lines
}

// Benchmarks sets out the report of bench or stat.
func Benchmarks(r *compare.Report) Page {
	all, unchanged := sheets(r)
	var closing []string
	if len(unchanged) > 0 && r.Compared() {
		closing = append(closing, "No change in "+strings.Join(unchanged, " or ")+".")
	}
	closing = slices.Concat(closing, tally(r), gate(r))
	return Page{r, all, [][]string{scaling(r), growth(r), rankings(r), unmeasured(r), closing}}
}

// Commands sets out the report of time.
func Commands(r *compare.Report) Page {
	summary := unit.Plural(r.Benchmarks[0].Rounds, "run")
	if r.Compared() {
		summary += " of each, in shuffled rounds. " + key(r)
	} else {
		summary += "."
	}
	return Page{r, commandSheets(r), [][]string{append([]string{summary}, gate(r)...)}}
}

// Text writes the page for a terminal or a log.
func (page Page) Text(p *render.Printer) {
	gap := ""
	for _, s := range page.sheets {
		p.Printf("%s", gap)
		for _, h := range s.heading {
			p.Printf("%s %s\n", p.Styled(render.Faint, h.Key+":"), p.Styled(render.Bold, h.Value))
		}
		p.Table(s.align, s.header, s.rows)
		gap = "\n"
	}
	for _, lines := range page.notes {
		if len(lines) > 0 {
			p.Printf("%s", gap)
			gap = "\n"
		}
		for _, line := range lines {
			p.Paragraph(line[:len(line)-len(strings.TrimLeft(line, " "))], line)
		}
	}
	writeOrigin(p, page.report.Origin)
	p.Stored(page.report.Run)
}

const originLines = 3

// writeOrigin writes the lines of an origin, which may be nil.
func writeOrigin(p *render.Printer, o *origin.Origin) {
	if o == nil {
		return
	}
	p.Printf("\n%s\n", p.Styled(render.Bold, render.Clean(originTitle(o))))
	for _, d := range differences(o) {
		p.Difference(d, originLines)
	}
}

func originTitle(o *origin.Origin) string {
	if o.CPU.Type == "" {
		return "Where " + shortName(o.Name) + " allocates more:"
	}
	return "Where " + shortName(o.Name) + " got slower:"
}

// differences returns those of an origin that were measured.
func differences(o *origin.Origin) []query.Difference {
	return slices.DeleteFunc([]query.Difference{o.CPU, o.Allocations}, func(d query.Difference) bool { return d.Type == "" })
}

func key(r *compare.Report) string {
	return fmt.Sprintf("Intervals are %.4g%%, and \"same\" means within %.4g%%.", 100*(1-r.Alpha), r.Margin)
}

func tally(r *compare.Report) []string {
	counts := r.Tally()
	var parts []string
	for _, v := range []stats.Verdict{stats.Worse, stats.Better, stats.Same, stats.Inconclusive} {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[v], v))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	subject := "Time"
	if r.Base != "" {
		subject += " against " + r.Base
	}
	return []string{subject + ": " + strings.Join(parts, ", ") + ". " + key(r)}
}

func gate(r *compare.Report) []string {
	g := r.Gate
	switch {
	case g == nil:
		return nil
	case r.Tripped():
		return titled(fmt.Sprintf("Gate failed: more than %g%% worse in", g.Limit), regressions(g.Regressions))
	case r.Undecided():
		remedy := "Measure for longer, or on a quieter machine."
		if !r.Paired {
			remedy = "Take more samples with go test -count, or measure in pairs with \"whet bench --base\"."
		}
		title := fmt.Sprintf("Gate not passed: the estimate is more than %g%% worse, but too uncertain to prove it, in", g.Limit)
		return append(titled(title, regressions(g.Undecided)), remedy)
	case r.Incomplete:
		return []string{"Gate not passed: some results are missing."}
	case g.Unsure > 0:
		return []string{fmt.Sprintf("Gate passed: nothing is shown to be more than %g%% worse, though %s could be.", g.Limit, unit.Plural(g.Unsure, "time"))}
	}
	return []string{fmt.Sprintf("Gate passed: nothing is more than %g%% worse.", g.Limit)}
}

func regressions(all []compare.Regression) (lines []string) {
	for _, bad := range all {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %s: %s %s %s",
			shortName(bad.Name), title(bad.Unit), percent(bad.Change.Percent, 1), interval(bad.Change)), " "))
	}
	return lines
}

func unmeasured(r *compare.Report) (lines []string) {
	for _, b := range r.Unmeasured {
		lines = append(lines, fmt.Sprintf("  %s in %s", shortName(b.Name), b.Package))
	}
	return titled("Not measured before the interrupt:", lines)
}

func scaling(r *compare.Report) (lines []string) {
	for _, s := range r.Scaling {
		var steps []string
		for i := 1; i < len(s.Procs); i++ {
			steps = append(steps, fmt.Sprintf("%.2f× on %d", s.Speedups[i], s.Procs[i]))
		}
		meaning := fmt.Sprintf("serial share %s", unit.Percent(s.SerialShare))
		if s.Negative {
			meaning = "more cores make it slower, which points to contention"
		} else if s.Limit > 0 {
			meaning += fmt.Sprintf(", so at most %.1f× by Amdahl's law", s.Limit)
		}
		lines = append(lines, fmt.Sprintf("  %s: %s; %s", shortName(s.Name), strings.Join(steps, ", "), meaning))
	}
	if len(lines) == 0 {
		return nil
	}
	return titled("Speed-up over "+unit.Plural(r.Scaling[0].Procs[0], "core")+":", lines)
}

func growth(r *compare.Report) (lines []string) {
	for _, g := range r.Growth {
		order := "no simple order"
		if g.Order != "" {
			order = "O(" + g.Order + ")"
		}
		lines = append(lines, fmt.Sprintf("  %s: %s (n^%.2f at the larger sizes)", shortName(g.Name), order, g.Power))
	}
	for _, rivalry := range r.Rivalries {
		var sizes []string
		for _, size := range rivalry.Crossings {
			sizes = append(sizes, unit.Count(float64(int64(size+0.5))))
		}
		when := "wherever they differ"
		if len(sizes) > 0 {
			when = "until they cross near " + strings.Join(sizes, ", and again near ")
		}
		lines = append(lines, fmt.Sprintf("  %s beats %s %s", shortName(rivalry.First), shortName(rivalry.Second), when))
	}
	return titled("Growth with size:", lines)
}

func rankings(r *compare.Report) (lines []string) {
	for _, ranking := range r.Rankings {
		var places []string
		for _, place := range ranking.Places {
			places = append(places, fmt.Sprintf("%s %.1f× (%s)", place.Name, place.Ratio, unit.Plural(int(place.Allocs), "alloc")))
		}
		lines = append(lines, fmt.Sprintf("  %s: %s", shortName(ranking.Name), strings.Join(places, ", ")))
	}
	return titled("Fastest first, by "+title(experiment.Time)+":", lines)
}

func titled(title string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{title}, lines...)
}
