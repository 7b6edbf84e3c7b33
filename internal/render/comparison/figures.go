// Package comparison renders the reports of bench, stat and time as text,
// Markdown and CSV.
package comparison

import (
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
)

// value formats a figure to benchstat's four digits, as in "1.718 µs".
func value(v float64, unit string) string {
	v, unit = benchunit.Tidy(v, unit)
	class := benchunit.ClassOf(unit)
	text := benchunit.Scale(v, class)
	number := strings.TrimRight(text, "TGMKkimµn")
	prefix, symbol := text[len(number):], ""
	switch quantity, _, _ := strings.Cut(unit, "/"); {
	case strings.HasSuffix(quantity, "sec"):
		symbol = "s"
	case unit == "B/s":
		symbol = unit
	case class == benchunit.Binary:
		symbol = "B"
	}
	if prefix == "" && v == math.Trunc(v) {
		number = fmt.Sprint(v)
	}
	return strings.TrimSpace(number + " " + prefix + symbol)
}

// spread formats the interval of a median, as in "± 2%". Too few samples have none.
func spread(s stats.Summary) string {
	if percent := s.Spread(); percent != 0 && !math.IsInf(percent, 0) {
		return fmt.Sprintf("± %.0f%%", percent)
	}
	return ""
}

func percent(p float64, places int) string {
	switch {
	case math.IsInf(p, 1):
		return "+∞"
	case math.IsInf(p, -1):
		return "-∞"
	case p == 0:
		return "0%"
	case math.Abs(p) >= 1000:
		places = 0
	}
	return fmt.Sprintf("%+.*f%%", places, p)
}

func interval(c stats.Change) string {
	if c.Low == c.High {
		return ""
	}
	return fmt.Sprintf("[%s, %s]", percent(c.Low, 1), percent(c.High, 1))
}

func verdict(v stats.Verdict) render.Cell {
	styles := map[stats.Verdict]render.Style{stats.Better: render.Good, stats.Worse: render.Bad, stats.Inconclusive: render.Caution}
	return render.Cell{Text: string(v), Style: styles[v]}
}

// test formats what lies behind an unpaired change, as benchstat does.
func test(base, own *experiment.Sample) string {
	text := fmt.Sprintf("n=%d", base.N)
	if base.N != own.N {
		text += fmt.Sprintf("+%d", own.N)
	}
	if own.Change.P != 0 {
		text = fmt.Sprintf("p=%.3f %s", own.Change.P, text)
	}
	return text
}

// need formats a budget as it would be typed.
func need(d time.Duration) string {
	switch {
	case d > time.Hour:
		return "too noisy to settle"
	case d > 2*time.Minute:
		return fmt.Sprintf("try --budget %.0fm", math.Ceil(d.Minutes()))
	}
	return fmt.Sprintf("try --budget %.0fs", math.Ceil(d.Seconds()))
}

func shortName(name string) string { return strings.TrimPrefix(name, "Benchmark") }

// title names a unit for a heading, where the figures carry their own scale.
func title(unit string) string {
	if unit == experiment.Throughput {
		return "throughput"
	}
	if rest, ok := strings.CutSuffix(unit, experiment.Time); ok {
		return rest + "time/op"
	}
	return unit
}
