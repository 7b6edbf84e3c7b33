package inspect

import (
	"context"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/rewrite"
)

// markFixable marks the findings that whet fix can try.
func markFixable(ctx context.Context, req profiler.Request, rec *recording.Recording, findings []finding.Finding) {
	if costs, _ := attribute.TimeOf(rec, rec.Path); costs != nil {
		// Ctrl-C is the usual way to end a server's run, and must not end this.
		rewrite.Mark(context.WithoutCancel(ctx), req.Tool, req.Target, costs, findings)
	}
}
