package fix

import (
	"context"
	"errors"
	"fmt"

	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/store"
)

// The files of a stored job.
const (
	ReportFile = "fix.json" // a [Report]
	PatchFile  = "fix.patch"
)

// deliver applies a kept patch, if that was asked for.
func (l *lab) deliver(patch rewrite.Patch, report *Report) (err error) {
	if report.Patch == "" {
		return nil
	}
	if l.Write {
		if err = patch.Write(); err == nil {
			report.Written = true
			return nil
		}
		err = fmt.Errorf("no file was written: %w", err)
	} else if stale := patch.Stale(); stale != nil {
		l.warnings.add("file-changed", "%v, so the patch may not apply.", stale)
	}
	report.placeRemaining(patch)
	return err
}

// store keeps the report and the patch, so that minutes of measuring need not be
// repeated to have them.
func (l *lab) store(ctx context.Context, report *Report) error {
	draft, err := l.Store.Begin(ctx, store.Manifest{
		Command: "fix", Target: report.Target, Dir: l.Tool.Dir, Toolchain: l.Tool.Env.GOVERSION, Flags: l.Tool.Flags,
	})
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := errors.Join(draft.WriteJSON(ReportFile, report), draft.WriteFile(PatchFile, []byte(report.Patch))); err != nil {
		return err
	}
	run, err := draft.Commit()
	if err != nil {
		return err
	}
	if report.Run = run.Dir; report.Patch != "" {
		report.Saved = run.Path(PatchFile)
	}
	return nil
}
