package workload

import (
	"context"

	"github.com/whet/whet/internal/version"
)

// RunOnce builds a version and runs it briefly, for the sake of code that has been
// added to record something. The workload must be prepared.
func RunOnce(ctx context.Context, w Workload, v *version.Version) error {
	b, err := w.Build(ctx, v)
	if err != nil {
		return err
	}
	defer b.Remove()
	switch w := w.(type) {
	case *Program:
		cmd, err := w.Command(ctx, b)
		if err == nil {
			_, err = w.Observe(ctx, cmd, nil)
		}
		return err
	case *Server:
		_, err := w.Ask(ctx, b, nil)
		return err
	case *Benchmarks:
		for _, tests := range b.packages {
			// One iteration may see only the first of a benchmark's inputs.
			if err := w.run(ctx, tests, w.opts.Target.Bench, "20ms", nil); err != nil {
				return err
			}
		}
	}
	return nil
}
