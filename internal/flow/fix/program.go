package fix

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	collect "github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/unit"
)

// A program is a main package with its arguments and input.
type program struct {
	pkg      *gotool.Package
	args     []string
	stdin    io.Reader
	scratch  string
	warnings *warnings

	input    string // a copy of standard input; empty if there is none
	binary   string // of the original
	original *behaviour
	leeways  map[string]leeway // by part of its behaviour
}

func (p *program) build(tool gotool.Tool, scratch string) builds {
	return builds{p.pkg.ImportPath: benchmark.Program(tool, p.pkg, scratch)}
}

func (p *program) workloads() []workload {
	return []workload{{p.pkg.ImportPath, p.pkg.ProgramName()}}
}

// prepare runs the original twice, to learn what it does and whether it repeats itself.
func (p *program) prepare(ctx context.Context, original builds) error {
	path, err := original[p.pkg.ImportPath].Layout(ctx, 0)
	if err != nil {
		return err
	}
	p.binary, p.leeways = path, make(map[string]leeway)
	if err := p.firstRun(ctx); err != nil {
		return err
	}
	if exit := p.original.exit; exit.Status != 0 {
		said, _, _ := strings.Cut(strings.TrimSpace(string(p.original.parts[partStderr].head)), "\n")
		// A failure this quick is a usage error, or a crash before the work began.
		if exit.Signal != 0 || exit.Wall < 100*time.Millisecond && said != "" {
			return fmt.Errorf("%s fails before any change, with %v: %s\nIts arguments go after --, as in \"whet fix PKG -- ARGS\"", p.pkg.ProgramName(), exit, abridge(said))
		}
		p.warnings.add("program-failed", "The program ends with %v before any change. A rewrite must keep that status.", exit)
	}
	return p.repeat(ctx)
}

// firstRun keeps a copy of standard input for the later runs.
func (p *program) firstRun(ctx context.Context) (err error) {
	stdin := p.stdin
	if f, ok := stdin.(*os.File); ok {
		if info, err := f.Stat(); err != nil || info.Mode()&os.ModeDevice != 0 {
			stdin = nil // a terminal, or the null device
		}
	}
	if stdin != nil {
		// Hiding that it may be a file has it copied as a pipe would be.
		p.input = filepath.Join(p.scratch, "stdin")
		var done func()
		if stdin, done, err = collect.NewInput(struct{ io.Reader }{stdin}, p.input).Next(); err != nil {
			return err
		}
		defer done()
	}
	p.original, err = observe(ctx, proc.Command{Path: p.binary, Args: p.args, Stdin: stdin}, p.scratch)
	return err
}

// run observes an executable with the program's arguments and input.
func (p *program) run(ctx context.Context, cmd proc.Command) (*behaviour, error) {
	cmd.Args = p.args
	if p.input != "" {
		input, err := os.Open(p.input)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		cmd.Stdin = input
	}
	return observe(ctx, cmd, p.scratch)
}

// repeat runs the original again, and allows for whatever differs.
func (p *program) repeat(ctx context.Context) error {
	again, err := p.run(ctx, proc.Command{Path: p.binary})
	if err != nil {
		return err
	}
	if again.exit.Status != p.original.exit.Status {
		return fmt.Errorf("%s does not repeat itself: one run ended with %v and another with %v, so runs cannot be compared", p.pkg.ProgramName(), p.original.exit, again.exit)
	}
	for _, part := range p.original.partsWith(again) {
		if l, was, now := p.leeways[part], p.original.parts[part], again.parts[part]; !l.allows(was, now) {
			p.leeways[part] = l.widen(was, now)
			p.warnings.add("not-repeatable", "The program does not repeat itself: its %s differs between runs of the original, so %s.", part, p.leeways[part].describe())
		}
	}
	return nil
}

// compared returns the parts of the behaviour that verify holds a change to.
func (p *program) compared() []string {
	return slices.DeleteFunc(p.original.partsWith(p.original), func(part string) bool { return p.leeways[part].any })
}

func (p *program) verify(ctx context.Context, changed builds) error {
	path, err := changed[p.pkg.ImportPath].Layout(ctx, 0)
	if err != nil {
		return err
	}
	limit := patience(p.original.exit.Wall)
	limited, cancel := context.WithTimeoutCause(ctx, limit, rejection("the program is still running after "+unit.Duration(limit)))
	defer cancel()
	got, err := p.run(limited, proc.Command{Path: path})
	if err != nil {
		return err
	}
	if p.original.difference(got, p.leeways) == "" {
		return nil
	}
	// Two runs can agree by chance, as log lines do within one second.
	if err := p.repeat(ctx); err != nil {
		return err
	}
	if reason := p.original.difference(got, p.leeways); reason != "" {
		return rejection(reason)
	}
	return nil
}

func (p *program) runTime() time.Duration { return p.original.exit.Wall }

func (p *program) compare(ctx context.Context, plan experiment.Plan, before, after builds, _ []workload) ([]*experiment.Result, error) {
	// A slow program needs more than the usual budget for even a few pairs.
	plan.Budget = max(2*plan.Budget, trialRuns*p.runTime())
	plan.Timeout = patience(p.runTime())
	side := func(label string, b builds) experiment.Command {
		return experiment.Command{
			Label: label, Command: proc.Command{Args: p.args}, Build: b[p.pkg.ImportPath],
			Input: p.input, Status: p.original.exit.Status,
		}
	}
	result, err := experiment.Commands(ctx, plan, p.pkg.ProgramName(), []experiment.Command{side(labelBefore, before), side(labelAfter, after)})
	return []*experiment.Result{result}, err
}
