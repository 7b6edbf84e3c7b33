package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/flow/prove"
	"github.com/whet/whet/internal/flow/runs"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/store"
)

type runEntry struct {
	runs.Entry
	CommandLine string `json:"command_line"`
	Profiled    bool   `json:"profiled"`
}

func (s *Site) runs(question) (any, error) {
	listing, err := runs.List(s.options.Store)
	answer := struct {
		Runs     []runEntry        `json:"runs"`
		Warnings []finding.Warning `json:"warnings"`
	}{Warnings: listing.Warnings}
	for _, entry := range listing.Runs {
		run := &store.Run{ID: entry.ID, Dir: entry.Dir, Manifest: store.Manifest{Command: entry.Command, Target: entry.Target}}
		answer.Runs = append(answer.Runs, runEntry{entry, s.commandOf(run), run.Has(execution.SummaryFile)})
	}
	return answer, err
}

// commandOf returns a run's command line, with the flags that tell it from
// other runs of its target. They are not stored as such, but follow from its files.
func (s *Site) commandOf(run *store.Run) string {
	if command, known := s.commands[run.ID]; known {
		return command
	}
	words := []string{"whet", run.Command}
	if run.Has(execution.TraceFile) {
		words = append(words, "--trace")
	}
	// A damaged file is reported when its run is opened.
	var load struct{ Target string }
	if run.Command != "load" && run.ReadJSON(latency.File, &load) == nil {
		words = append(words, "--load", strings.TrimPrefix(load.Target, "GET "))
	}
	for _, file := range []string{benchmarksFile, prove.ReportFile} {
		var compared struct{ Base string }
		if run.ReadJSON(file, &compared) == nil && compared.Base != "" {
			revision, _, _ := strings.Cut(compared.Base, " (") // before the commit that it stood for
			words = append(words, "--base", revision)
		}
	}
	s.commands[run.ID] = strings.Join(append(words, run.Target), " ")
	return s.commands[run.ID]
}

// result returns the document that a command stored.
func (s *Site) result(q question) (any, error) {
	view := q.params.Get("view")
	if result := q.source.results[view]; result != nil {
		return result, nil
	}
	return nil, fmt.Errorf("%s has no %s result", q.source.title, view)
}

// historyRuns is how many runs a benchmark's history goes back.
const historyRuns = 60

// A pastRun is what a stored run measured of one benchmark.
type pastRun struct {
	ID       string          `json:"id"`
	Created  time.Time       `json:"created"`
	Revision string          `json:"revision"`
	Metrics  json.RawMessage `json:"metrics"`
}

// history returns one benchmark's figures in the stored runs from the same
// kind of machine, oldest first.
func (s *Site) history(q question) (any, error) {
	stored, _, err := s.options.Store.List()
	var history []pastRun
	for _, run := range stored {
		var report struct {
			Benchmarks []struct {
				Package, Name string
				Metrics       json.RawMessage
			}
		}
		// A damaged run is reported when it is opened, and only leaves a gap here.
		if len(history) == historyRuns || q.source.run == nil || run.Machine != q.source.run.Machine || run.ReadJSON(benchmarksFile, &report) != nil {
			continue
		}
		for _, b := range report.Benchmarks {
			if b.Package == q.params.Get("package") && b.Name == q.params.Get("name") {
				history = append(history, pastRun{run.ID, run.Created, run.Revision, b.Metrics})
			}
		}
	}
	slices.Reverse(history)
	return history, err
}
