// Package prove judges a change: whether it behaves as the original does, and
// whether it is faster. The change may come from anywhere, and the workload be of
// any kind. Each check is a package under check.
package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/output"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/prove/check/tests"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
	"github.com/whet/whet/internal/workload/extract"
)

// Options describes what changes are judged on, and against.
type Options struct {
	workload.Options
	Base *version.Version

	TestFlags []string // for go test
	SkipTests string   // a -skip pattern
	// TestTime, unless it is 0, is about how long one run of the tests may take.
	// Those that do not fit are left out, and the change is then not proved.
	TestTime time.Duration
	Criteria speed.Criteria
	// Fuzz is the time for a change's generated and fuzzed inputs; 0 for the default.
	Fuzz time.Duration

	Progress  progress.Reporter
	Measuring func(experiment.Status) // optional
}

// A Prover judges changes to one base. It keeps what it learns of that base, so
// that each further change costs less.
type Prover struct {
	Workload  workload.Workload
	Workspace *workload.Workspace

	opts     Options
	suite    *tests.Suite
	original *workload.Build // nil until Prepare
	output   output.Check    // nil if the workload has no output

	standIns *extract.StandIns

	tolerance differential.Tolerance

	changes []*change
	builds  []*workload.Build // the latest last
	timed   bool              // some of those have been measured
}

// A Proof is the evidence on one change.
type Proof struct {
	Checks   []check.Result
	Measured []speed.Measurement
}

// New returns a prover, which the caller closes. If the working tree's packages
// cannot be loaded, the error is a [*gotool.BuildError].
func New(ctx context.Context, opts Options) (*Prover, error) {
	w, err := workload.New(ctx, opts.Options)
	if err != nil {
		return nil, err
	}
	space, err := workload.LoadWorkspace(ctx, opts.Tool, opts.Target, w.Packages())
	if err != nil {
		return nil, err
	}
	suite := &tests.Suite{Base: opts.Base, Flags: opts.TestFlags, Skip: opts.SkipTests, Allowance: opts.TestTime, Warnings: opts.Warnings}
	standIns := &extract.StandIns{Program: w, Workspace: space, Options: opts.Options, Progress: opts.Progress}
	return &Prover{Workload: w, Workspace: space, standIns: standIns, opts: opts, suite: suite}, nil
}

// Close leaves the user's files as one run of the original leaves them.
func (p *Prover) Close() error { return p.Workload.Close() }

// Prepare builds and runs the original. The first check calls it if nothing has,
// and then leaves out the benchmarks that cannot depend on that change.
func (p *Prover) Prepare(ctx context.Context) error {
	if p.original != nil {
		return nil
	}
	name := p.Workload.Packages()[0].ProgramName()
	switch p.Workload.(type) {
	case *workload.Server:
		p.opts.Progress.Note("%s will be started and loaded many times, and the tests run; press Ctrl-C if that is not safe", name)
	case *workload.Program:
		p.opts.Progress.Note("%s will be run many times, and so will the tests; press Ctrl-C if that is not safe", name)
	default:
		p.opts.Progress.Note("the benchmarks and the tests will be run many times")
	}
	p.opts.Progress.Step("building and running the original")
	original, err := p.build(ctx, p.opts.Base)
	if unbuilt, ok := errors.AsType[*gotool.BuildError](err); ok {
		// This is not wrapped, so that it cannot be taken for the change's fault.
		return fmt.Errorf("%s does not build before any change:\n%s", unbuilt.Target, gotool.WithoutOverlayPaths(unbuilt.Output))
	} else if err != nil {
		return err
	}
	reminder := time.AfterFunc(time.Minute, func() {
		p.opts.Progress.Note("the original has been running for a minute; whet needs a target that ends by itself, in seconds if possible")
	})
	defer reminder.Stop()
	if err := p.Workload.Prepare(ctx, original); err != nil {
		return err
	}
	p.original, p.output = original, output.New(p.Workload, original, p.opts.Warnings)
	return nil
}

// Prove makes every check of a changed version. Behaviour comes before speed, and
// the first failure ends the proof.
func (p *Prover) Prove(ctx context.Context, head *version.Version, effort Effort) (*Proof, error) {
	checks, err := p.Check(ctx, head, Thorough)
	if err != nil || Failed(checks) {
		return &Proof{Checks: checks}, err
	}
	result, measured, err := p.checkSpeed(ctx, p.change(head), effort)
	return &Proof{append(checks, result), measured}, err
}

func same(a, b *version.Version) bool { return len(version.Changed(a, b)) == 0 }

// build returns the workload's executables in a version. Linking is a large part
// of a measurement, so the last few are kept.
func (p *Prover) build(ctx context.Context, v *version.Version) (*workload.Build, error) {
	const kept = 4 // each side's code, with each side's benchmarks
	if i := slices.IndexFunc(p.builds, func(b *workload.Build) bool { return same(b.Version, v) }); i >= 0 {
		b := p.builds[i]
		p.builds = append(slices.Delete(p.builds, i, i+1), b)
		return b, nil
	}
	b, err := p.Workload.Build(ctx, v)
	if err != nil {
		return nil, err
	}
	p.builds = append(p.builds, b)
	p.forget(len(p.builds) - kept)
	return b, nil
}

// forget drops the n builds that were used longest ago.
func (p *Prover) forget(n int) {
	for ; n > 0; n-- {
		if p.builds[0] != p.original { // which the output check goes on running
			p.builds[0].Remove()
		}
		p.builds = p.builds[1:]
	}
}
