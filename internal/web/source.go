package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/flow/tune"
	"github.com/whet/whet/internal/lanes"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// A source is a run or a file, opened. Any of its parts may be missing.
type source struct {
	title  string
	run    *store.Run
	rec    *recording.Recording
	report inspect.Report
	lanes  *lanes.Index

	// results holds what a command stored, by the view that shows it.
	results map[string]json.RawMessage
}

const benchmarksFile = "report.json"

// resultViews lists the views that show a stored result, each with its file.
func resultViews() [][2]string {
	return [][2]string{{"fix", fix.ReportFile}, {"tune", tune.ResultFile}, {"benchmarks", benchmarksFile}, {"load", latency.File}}
}

// shownFindings is more than the terminal's default, since a page scrolls.
const shownFindings = 20

func (s *Site) open(ctx context.Context, ref string) (*source, error) {
	if info, err := os.Stat(ref); err != nil || info.IsDir() || ref == "last" {
		run, err := s.options.Store.Find(cmp.Or(ref, "last"), nil)
		switch {
		case err == nil:
			return s.openRun(ctx, run)
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		case ref == "":
			return &source{}, nil
		}
	}
	s.options.Progress.Step("reading %s", ref)
	rec, err := recording.Open(s.options.Store, ref)
	if err != nil {
		if src := openBenchmarks(ref); src != nil {
			return src, nil
		}
		return nil, err
	}
	src := &source{run: rec.Run}
	return src, src.read(ctx, rec, append(moduleOf(ref), s.options.SourcePath...))
}

// openBenchmarks returns nil unless a file is saved benchmark output.
func openBenchmarks(file string) *source {
	report, err := compare.Stat{
		Inputs: []string{file}, Filter: "*", Table: compare.DefaultTable, Row: compare.DefaultRow, Column: compare.DefaultColumn,
		Alpha: 0.05, Confidence: 0.95, // as for whet stat
	}.Run()
	if err != nil {
		return nil
	}
	data, err := json.Marshal(report)
	if err != nil {
		return nil
	}
	return &source{title: file, results: map[string]json.RawMessage{"benchmarks": data}}
}

// moduleOf returns the root of the module that a file lies in, if it does.
func moduleOf(file string) []string {
	file, _ = filepath.Abs(file)
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return []string{dir}
		}
	}
	return nil
}

func (s *Site) openRun(ctx context.Context, run *store.Run) (*source, error) {
	s.options.Progress.Step("reading run %s", run.ID)
	src := &source{title: run.Target, run: run, results: map[string]json.RawMessage{}}
	for _, view := range resultViews() {
		if run.Has(view[1]) {
			var result json.RawMessage
			if err := run.ReadJSON(view[1], &result); err != nil {
				return nil, err
			}
			src.results[view[0]] = result
		}
	}
	if !run.Has(execution.SummaryFile) {
		return src, nil
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return nil, err
	}
	return src, src.read(ctx, rec, s.options.SourcePath)
}

// read diagnoses a recording, and indexes its trace in the same pass.
func (src *source) read(ctx context.Context, rec *recording.Recording, sourceDirs []string) (err error) {
	src.rec, src.title = rec, rec.Title
	rec.Finder().Confine(sourceDirs)
	rec.Finder().Prefer(sourceDirs)
	if rec.HasTrace() {
		var builder lanes.Builder
		// The diagnosis says what is wrong with a trace that cannot be read.
		if t, err := rec.Walk(ctx, builder.Add); err == nil {
			src.lanes = builder.Finish(t, rec.Scope())
		}
	}
	src.report, err = inspect.Recording(ctx, rec, shownFindings)
	return err
}

type session struct {
	Title    string        `json:"title"`
	Run      *runEntry     `json:"run,omitempty"`
	Details  []string      `json:"details"`
	Views    []string      `json:"views"`
	Profiles []profileKind `json:"profiles"`
}

type profileKind struct {
	Kind  string   `json:"kind"`
	Types []string `json:"types"` // the default first
}

// session says what a source is, and which views have data.
func (s *Site) session(q question) (any, error) {
	src := q.source
	answer := &session{Title: src.title}
	var err error
	if answer.Profiles, err = src.profileKinds(); err != nil {
		return nil, err
	}
	show := func(has bool, views ...string) {
		if has {
			answer.Views = append(answer.Views, views...)
		}
	}
	show(src.rec != nil, "overview")
	for _, view := range resultViews() {
		show(src.results[view[0]] != nil, view[0])
	}
	show(len(answer.Profiles) > 0, "flame", "graph", "top", "source")
	show(src.lanes != nil, "timeline")
	show(src.report.GC != nil, "gc")
	show(true, "runs")

	if run := src.run; run != nil {
		answer.Run = &runEntry{}
		answer.Run.ID, answer.Run.Created = run.ID, run.Created
		machine := fmt.Sprintf("%s/%s, %s", run.Machine.OS, run.Machine.Arch, unit.Plural(run.Machine.Cores, "core"))
		commit, dirty, _ := strings.Cut(run.Revision, "-")
		answer.Details = slices.DeleteFunc([]string{
			"whet " + run.Command + " " + run.Target, strings.Join(run.Flags, " "), run.Toolchain, machine,
			strings.TrimSpace(commit[:min(len(commit), 8)] + " " + dirty),
		}, func(detail string) bool { return detail == "" })
	}
	return answer, nil
}

func (src *source) profileKinds() (kinds []profileKind, err error) {
	if src.rec == nil || src.rec.HasTrace() && src.lanes == nil {
		return nil, nil
	}
	all := src.rec.Kinds()
	for i, kind := range all {
		p, err := src.rec.Profile(kind)
		if err != nil {
			return nil, err
		}
		if p.Len() == 0 && i > 0 {
			continue
		}
		var types []string
		for j, t := range p.Types {
			// Both have all four types. Each is offered for the two that it is best at.
			inUse := strings.HasPrefix(t.Name, "inuse_")
			switch {
			case kind == execution.Allocs && inUse && slices.Contains(all, execution.Heap):
			case kind == execution.Heap && !inUse && slices.Contains(all, execution.Allocs):
			case j == p.DefaultIndex() || strings.HasSuffix(t.Name, "_space"):
				types = slices.Insert(types, 0, t.Name)
			default:
				types = append(types, t.Name)
			}
		}
		if len(types) > 0 {
			kinds = append(kinds, profileKind{kind, types})
		}
	}
	return kinds, nil
}
