package propose

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/workload"
)

// A Command is a shell command that proposes a change by editing a copy of the project.
type Command struct {
	Line  string
	Limit time.Duration // of one attempt

	Tool      gotool.Tool
	Workspace *workload.Workspace
	Scratch   string // where the copy is made
	Store     string // whet's own directory, which may lie in the project

	attempts int
}

// An Attempt is what one run of a [Command] did.
type Attempt struct {
	Number   int    `json:"number"` // from 1
	Status   int    `json:"exit_status"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Output   string `json:"output,omitempty"` // the last lines that it printed

	Files   []string `json:"files"`             // whose edits were taken
	Ignored []string `json:"ignored,omitempty"` // whose edits were not
}

var errTimeLimit = errors.New("the time limit ended")

// Attempt runs the command on the code as a patch leaves it, with a brief on its
// standard input. Only edits to the Go code that is being judged are taken, so
// that none to a test, a benchmark, an input or go.mod can win anything.
func (c *Command) Attempt(ctx context.Context, current patch.Patch, brief string) (*Proposal, error) {
	// Each attempt has the same path, and so finds the last one's builds in Go's cache.
	top := filepath.Join(c.Scratch, "with")
	defer os.RemoveAll(top)
	scratch, err := newScratchCopy(ctx, top, c.directories(), c.Store, current)
	if err != nil {
		return nil, err
	}
	c.attempts++
	attempt := &Attempt{Number: c.attempts}
	proposal := &Proposal{Edits: []Edit{{Rule: "with", Attempt: attempt}}}
	if err := c.run(ctx, scratch, brief, attempt); err != nil || attempt.Status != 0 || attempt.TimedOut {
		return proposal, err
	}

	code, ignored, err := scratch.changes()
	if err != nil {
		return nil, err
	}
	next := current
	for _, path := range slices.Sorted(maps.Keys(code)) {
		if c.Workspace.IsTest(path) || c.Workspace.Vendored(path) {
			ignored = append(ignored, path)
		} else {
			next, attempt.Files = next.With(path, scratch.code[path], code[path]), append(attempt.Files, path)
		}
	}
	attempt.Ignored = slices.Sorted(slices.Values(ignored))
	proposal.Edits[0].locate(current, next)
	proposal.Apply = func(_ context.Context, to patch.Patch) (patch.Patch, error) {
		// Its files hold the earlier edits too, so it cannot outlast any of those.
		if !to.Equal(current) {
			return to, nil
		}
		return next, nil
	}
	return proposal, nil
}

// directories returns those that a build of the workload reads the user's code from.
func (c *Command) directories() []string {
	dirs := append(c.Workspace.Modules(), c.Tool.Dir)
	for _, pkg := range c.Workspace.Linked(true) {
		dirs = append(dirs, pkg.Dir)
	}
	if work := c.Tool.Env.GOWORK; filepath.IsAbs(work) {
		dirs = append(dirs, filepath.Dir(work))
	}
	return dirs
}

func (c *Command) run(ctx context.Context, scratch *scratchCopy, brief string, attempt *Attempt) error {
	var said proc.Transcript
	cmd := proc.Shell(c.Line)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = scratch.place(c.Tool.Dir), strings.NewReader(scratch.translate(brief)), &said, &said
	// Git must not find a repository of the user's above the copy.
	cmd.Env = []string{"GIT_CEILING_DIRECTORIES=" + c.Scratch}
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		cmd.Env = append(cmd.Env, "GOWORK="+scratch.place(work))
	}
	limited, cancel := context.WithTimeoutCause(ctx, c.Limit, errTimeLimit)
	defer cancel()
	// A process that leaves the command's group would go on editing, and disturb the measuring.
	defer proc.AdoptOrphans()()
	exit, err := cmd.Run(limited)
	attempt.Status, attempt.Output = exit.Status, said.String()
	if attempt.TimedOut = errors.Is(err, errTimeLimit); attempt.TimedOut {
		return nil
	}
	return err
}

// locate places an edit at the first function that it changes, or else at its first line.
func (e *Edit) locate(before, after patch.Patch) {
	for i, s := range after.Since(before).Changed() {
		text, _ := before.Read(s.File) // a new file has no functions yet
		fn := source.NewOutline(text).DeclarationAt(s.First)
		if i == 0 || fn != nil {
			e.File, e.Line = s.File, before.OriginalLine(s.File, s.First)
		}
		if fn != nil {
			e.Function = source.DeclaredName(fn)
			return
		}
	}
}
