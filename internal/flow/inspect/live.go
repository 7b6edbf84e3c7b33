package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/diagnose/tail"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/remote"
	"github.com/whet/whet/internal/store"
)

// Remote records what some URLs name and diagnoses it, as [Run] does.
func Remote(ctx context.Context, s store.Store, req remote.Request, limit int) (Report, error) {
	run, err := remote.Record(ctx, s, req)
	if err != nil {
		return Report{}, err
	}
	return Source(context.WithoutCancel(ctx), s, run.Dir, limit)
}

// addLive adds what is particular to a run of a server.
func (r *Report) addLive(ctx context.Context, rec *recording.Recording) (err error) {
	if rec.Summary().Remote {
		// Waiting is what a server is for, and an idle one has been warned of.
		idle := slices.ContainsFunc(rec.Warnings, func(w finding.Warning) bool { return w.Kind == "idle" })
		r.Warnings = slices.DeleteFunc(r.Warnings, func(w finding.Warning) bool { return w.Kind == "mostly-waiting" || idle && w.Kind == "few-samples" })
	}
	if r.Load, err = latency.Read(rec.Run); r.Load == nil || err != nil {
		return err
	}
	r.Warnings = append(r.Warnings, r.Load.Warnings...)
	if r.Trace == nil {
		return nil
	}
	t, err := rec.Timeline(ctx)
	if err != nil {
		return err
	}
	// The trace's own clock is the more exact, unless it is another machine's and differs.
	const skew = 50 * time.Millisecond
	start := rec.Summary().TraceStart
	if start.IsZero() || t.Start.Sub(start).Abs() < skew {
		start = t.Start
	}
	r.TraceOffset = start.Sub(r.Load.Started)
	if r.Tail = tail.Compare(r.Load, t, start); r.Tail == nil {
		r.Warnings = append(r.Warnings, finding.Warningf("few-requests", "The trace covers too few requests to say what the slow ones met. Load it for longer, with -z."))
	}
	return nil
}
