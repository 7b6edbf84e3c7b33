package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/whet/whet/internal/flow/bisect"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/flow/prove"
	"github.com/whet/whet/internal/flow/tune"
	"github.com/whet/whet/internal/lanes"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
)

// A source is a run or a file, opened. Any of its parts may be missing.
type source struct {
	id     string // by which a link names it; empty if there is nothing to show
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
	return [][2]string{
		{"fix", fix.ReportFile}, {"proof", prove.ReportFile}, {"bisect", bisect.ReportFile},
		{"tune", tune.ResultFile}, {"benchmarks", benchmarksFile}, {"load", latency.File},
	}
}

// shownFindings is more than the terminal's default, since a page scrolls.
const shownFindings = 20

func (s *Site) open(ctx context.Context, ref string) (*source, error) {
	info, err := os.Stat(ref)
	if err != nil || info.IsDir() || ref == "last" {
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
			src.id = fileID(info)
			return src, nil
		}
		return nil, err
	}
	src, dirs := &source{id: fileID(info), run: rec.Run}, s.options.SourcePath
	if root := locate.ModuleRoot(ref); root != "" {
		dirs = append([]string{root}, dirs...)
	}
	return src, src.read(ctx, rec, dirs)
}

// versionMark divides a file's name from what tells it from other versions of that file.
const versionMark = "@"

// fileID changes when a file is recorded again, since a link's zoom and
// selection would mean nothing in the new recording.
func fileID(info fs.FileInfo) string {
	if info == nil {
		return ""
	}
	return fmt.Sprintf("%s%s%08x", info.Name(), versionMark, crc32.ChecksumIEEE(fmt.Append(nil, info.Size(), info.ModTime().UnixNano())))
}

// openBenchmarks returns nil unless a file is saved benchmark output.
func openBenchmarks(file string) *source {
	report, err := compare.Stat{
		Inputs: []string{file}, Filter: "*", Table: compare.DefaultTable, Row: compare.DefaultRow, Column: compare.DefaultColumn,
		Alpha: stats.DefaultAlpha, Confidence: 0.95, // as for whet stat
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

// titleOf names a run by its packages, and by its directory where they are only ".".
func titleOf(run *store.Run) string {
	title := run.Target
	if words := strings.SplitN(title, " ", 3); len(words) == 3 && (words[0] == "--bench" || words[0] == "--test") {
		title = words[2]
	}
	if title == "." || title == "./..." {
		return filepath.Base(run.Manifest.Dir)
	}
	return title
}

func (s *Site) openRun(ctx context.Context, run *store.Run) (*source, error) {
	s.options.Progress.Step("reading run %s", run.ID)
	src := &source{id: run.ID, title: titleOf(run), run: run, results: map[string]json.RawMessage{}}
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
	rec.Title = store.WithoutURLPaths(rec.Title) // every query's heading repeats it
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
