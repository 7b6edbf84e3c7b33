package propose

import (
	"context"
	"fmt"
	"os"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/workload"
)

// ReadDiff reads a diff whose paths are found from dir, and refuses one that
// cannot be judged in the workspace.
func ReadDiff(name, dir string, w *workload.Workspace) (*Proposal, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	p, err := patch.ParseDiff(f, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", name, err)
	}
	spans := p.Without(w.IsTest).Changed()
	if len(spans) == 0 {
		return nil, fmt.Errorf("%s changes only tests, which cannot make the code faster", name)
	}
	if file := w.PastOverlay(p.Files()); file != "" {
		return nil, fmt.Errorf("the build reads %s from the disk, whatever a patch says; apply the patch and run \"whet prove\"", file)
	}
	return &Proposal{
		Edits: []Edit{{Rule: "patch", File: spans[0].File, Line: spans[0].First, Change: "Apply " + name}},
		Apply: func(context.Context, patch.Patch) (patch.Patch, error) { return p, nil },
	}, nil
}
