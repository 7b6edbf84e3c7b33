package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/store"
)

// The files of a stored job.
const (
	ReportFile = "fix.json" // a [Report]
	PatchFile  = "fix.patch"
)

// deliver completes and stores the report, and writes the patch if that was asked for.
func (j *job) deliver(ctx context.Context, kept patch.Patch) (err error) {
	r := j.report
	if r.Root, err = setDiffs(slices.Concat(r.Fixes, r.Suggestions), kept.Root(j.Tool.Dir)); err != nil {
		return err
	}
	if !kept.Empty() {
		if r.Patch, err = kept.Diff(r.Root); err != nil {
			return err
		}
		if err = j.write(kept); !r.Written {
			r.toOriginalLines(kept)
		}
	}
	r.Warnings = *j.Warnings
	j.Describer.Report(r)
	if err := j.store(ctx); err != nil {
		r.Warnings = append(r.Warnings, finding.Warningf("not-stored", "The result could not be stored: %v.", err))
	}
	return err
}

// setDiffs gives each outcome its own diff, and returns the directory, dir or
// one above it, that their paths are relative to.
func setDiffs(outcomes []*search.Outcome, dir string) (root string, err error) {
	root = dir
	for _, o := range outcomes {
		root = o.Step.Root(root)
	}
	for _, o := range outcomes {
		if o.Diff, err = o.Step.Diff(root); err != nil {
			return "", err
		}
	}
	return root, nil
}

func (j *job) write(kept patch.Patch) error {
	if !j.Write {
		if stale := kept.Stale(); stale != nil {
			j.Warnings.Add("file-changed", "%v, so the patch may not apply.", stale)
		}
		return nil
	}
	if err := kept.Write(); err != nil {
		return fmt.Errorf("no file was written: %w", err)
	}
	j.report.Written = true
	return nil
}

// store keeps the report and the patch, so that minutes of measuring need not be
// repeated to have them.
func (j *job) store(ctx context.Context) error {
	stored := j.report
	if j.Target.IsProgram() {
		stored = stored.concealed()
		j.Describer.Report(stored)
	}
	draft, err := j.Store.Begin(ctx, store.Manifest{
		Command: "fix", Target: stored.Target, Dir: j.Tool.Dir, Toolchain: j.Tool.Env.GOVERSION, Flags: j.Tool.Flags,
	})
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := errors.Join(draft.WriteJSON(ReportFile, stored), draft.WriteFile(PatchFile, []byte(stored.Patch))); err != nil {
		return err
	}
	run, err := draft.Commit()
	if err != nil {
		return err
	}
	if j.report.Run = run.Dir; stored.Patch != "" {
		j.report.Saved = run.Path(PatchFile)
	}
	return nil
}
