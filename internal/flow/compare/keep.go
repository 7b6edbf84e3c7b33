package compare

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/store"
)

// The files of a stored run, beside one of benchmark text for each side.
const (
	resultsFile = "results.txt" // all sides
	reportFile  = "report.json"
	buildsFile  = "builds.json" // with --save: each package's test binaries

	identitiesFile = "identities.json" // with --save: each package's [benchmark.Build.Identity]
)

func hasBuilds(run *store.Run) bool { return run.Has(buildsFile) }

// keep stores the run, and writes the file that --out asks for.
func (r *benchRun) keep(ctx context.Context, draft *store.Draft, report *Report) error {
	text := benchText{
		machine: draft.Machine, results: report.Benchmarks,
		pairing: pairing{id: rand.Text()[:10], shard: r.Shard, incomplete: report.Incomplete},
	}
	whole := text.format(baseLabel, headLabel)
	errs := []error{draft.WriteFile(resultsFile, whole), draft.WriteFile(headLabel+".txt", text.format(headLabel))}
	if r.base != nil {
		errs = append(errs, draft.WriteFile(baseLabel+".txt", text.format(baseLabel)))
	}
	if r.Save != "" {
		if err := r.keepBuilds(ctx, draft); err != nil {
			draft.Name, report.Incomplete = "", true
			report.warn("not-saved", "The builds were not saved as %s: %v.", r.Save, err)
		}
	}
	draft.Warnings = append(draft.Warnings, report.Warnings...)
	err := errors.Join(append(errs, draft.WriteJSON(reportFile, report))...)
	if err == nil {
		var run *store.Run
		if run, err = draft.Commit(); err == nil {
			report.Run = run.Dir
		}
	}
	if r.Out != "" {
		err = errors.Join(err, scratch.Replace(r.Out, scratch.Bytes(whole)))
	}
	return err
}

// keepBuilds stores as many layouts as a later comparison will want, since the
// source to link more from will be gone.
func (r *benchRun) keepBuilds(ctx context.Context, draft *store.Draft) error {
	layouts := max(r.Plan.Blocks(), experiment.Plan{Budget: experiment.DefaultBudget}.Blocks())
	index, identities := map[string][]string{}, map[string]string{}
	for i, importPath := range slices.Sorted(maps.Keys(r.heads)) {
		r.Progress.Step("saving %d layouts of %s", layouts, importPath)
		identities[importPath] = r.heads[importPath].Identity(ctx)
		for layout := range layouts {
			path, err := r.heads[importPath].Layout(ctx, layout)
			if err != nil {
				return err
			}
			name := gotool.Executable(fmt.Sprintf("builds/%d-%d.test", i, layout))
			if err := errors.Join(os.MkdirAll(filepath.Dir(draft.Path(name)), 0o777), os.Rename(path, draft.Path(name))); err != nil {
				return err
			}
			index[importPath] = append(index[importPath], name)
		}
	}
	return errors.Join(draft.WriteJSON(buildsFile, index), draft.WriteJSON(identitiesFile, identities))
}
