package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
)

// A gain measures an example's fast form against its slow one. It is given the
// answers to the example's questions.
type gain func(whet, []answer) (string, error)

func none(whet, []answer) (string, error) { return "There is none", nil }

// commands compares the program under two lists of arguments.
func commands(slow, fast string) gain {
	return func(w whet, _ []answer) (string, error) {
		if err := w.build("examples/" + w.example); err != nil {
			return "", err
		}
		a, err := w.ask("time --budget 15s", w.example+" "+slow, w.example+" "+fast)
		if err != nil {
			return "", err
		}
		text := speedUp(a.metric("", experiment.Time).Change)
		if peak := a.metric("", experiment.PeakMemory); peak.Change.Verdict == stats.Better && peak.Change.Percent < -25 {
			text += fmt.Sprintf(", in 1/%.1f of the memory", times(peak.Change.Percent))
		}
		return text, nil
	}
}

// tagged compares the benchmarks with and without the build tag "fast".
func tagged(w whet, _ []answer) (string, error) {
	if _, err := w.ask("bench --save slow"); err != nil {
		return "", err
	}
	a, err := w.ask("bench --base slow --tags fast")
	return speedUp(a.metric("", experiment.Time).Change), err
}

// rivals compares the medians of two benchmarks in the first answer.
func rivals(slow, fast string) gain {
	return func(_ whet, answers []answer) (string, error) {
		from, to := answers[0].metric(slow, experiment.Time), answers[0].metric(fast, experiment.Time)
		if len(from.Samples) == 0 || len(to.Samples) == 0 {
			return "", fmt.Errorf("%s or %s was not measured", slow, fast)
		}
		short := func(name string) string { return name[strings.Index(name, "/")+1:] }
		return fmt.Sprintf("%.1f× (%s against %s)", from.Samples[0].Median/to.Samples[0].Median, short(fast), short(slow)), nil
	}
}

// served compares the rates that a server keeps up, with and without one more flag.
func served(command, fast string) gain {
	return func(w whet, _ []answer) (string, error) {
		from, err := w.ask(command)
		if err != nil {
			return "", err
		}
		to, err := w.ask(command, fast)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%.1f× the requests a second", to.Load.Rate/from.Load.Rate), nil
	}
}

// metric returns the figures of the first benchmark whose name holds name.
func (a answer) metric(name, unit string) metric {
	for _, b := range a.Benchmarks {
		if i := slices.IndexFunc(b.Metrics, func(m metric) bool { return m.Unit == unit }); i >= 0 && strings.Contains(b.Name, name) {
			return b.Metrics[i]
		}
	}
	return metric{}
}

func times(percent float64) float64 { return 100 / (100 + percent) }

func speedUp(c stats.Change) string {
	return fmt.Sprintf("%.3g× (%.3g to %.3g)", times(c.Percent), times(c.High), times(c.Low))
}
