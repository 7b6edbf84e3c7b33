package output

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/workload"
)

type program struct {
	*workload.Program
	base     *workload.Build
	warnings *finding.Warnings

	ordinary *baseline
	// randomNames is set if the original names its files differently in each run.
	randomNames bool
}

// errHang ends a run that has had its time.
var errHang = errors.New("the program does not end")

// A quick program is run several times, to catch a change that is only sometimes wrong.
const (
	headRuns     = 5
	headRunsTime = 500 * time.Millisecond
)

func (p *program) Compare(ctx context.Context, head *workload.Build, thorough bool) (check.Result, error) {
	if p.ordinary == nil {
		p.ordinary = newBaseline(p.observe(p.Original), false)
		if err := p.repeat(ctx); err != nil {
			return check.Result{}, err
		}
	}
	var took time.Duration
	for n, start := 0, time.Now(); n == 0 || n < headRuns && time.Since(start) < headRunsTime; n++ {
		run, err := p.run(ctx, head, scenario{}, nil)
		if errors.Is(err, errHang) {
			return p.failure(scenario{}, p.hang()), nil
		} else if err != nil {
			return check.Result{}, err
		}
		difference := func() *check.Result { return p.ordinary.difference(p.observe(run)) }
		if err := repeatWhile(func() bool { return difference() != nil }, func() error { return p.repeat(ctx) }); err != nil {
			return check.Result{}, err
		}
		if result := difference(); result != nil {
			return p.failure(scenario{}, result), nil
		}
		took = run.Exit.Wall
	}
	result := p.ordinary.conclude(p.warnings)
	result.Count = len(p.Original.Files)
	if !thorough {
		return result, nil
	}
	signals, err := p.signals(ctx, took)
	if err != nil {
		return check.Result{}, err
	}
	for _, s := range append(p.faults(), signals...) {
		compared, difference, err := p.compareIn(ctx, s, head)
		switch {
		case err != nil:
			return check.Result{}, err
		case difference != nil:
			return p.failure(s, difference), nil
		case compared && !slices.Contains(result.Conditions, s.condition):
			result.Conditions = append(result.Conditions, s.condition)
		}
	}
	return result, nil
}

// repeat runs the original again, and allows for whatever differs.
func (p *program) repeat(ctx context.Context) error {
	run, err := p.run(ctx, p.base, scenario{}, nil)
	if errors.Is(err, errHang) {
		return errors.New(p.Name() + " ended when it was first run, and not when it was run again; it must be safe to repeat")
	} else if err != nil {
		return err
	}
	names := func(r *workload.Run) []string { return slices.Sorted(maps.Keys(r.Files)) }
	if !p.randomNames && !slices.Equal(names(run), names(p.Original)) {
		p.randomNames = true
		p.ordinary = newBaseline(p.observe(p.Original), false)
	}
	p.ordinary.learn(p.observe(run))
	return nil
}

// compareIn compares the two versions in a disturbed run. It reports whether
// the original did anything there that a change can be held to.
func (p *program) compareIn(ctx context.Context, s scenario, head *workload.Build) (compared bool, difference *check.Result, err error) {
	run, err := p.run(ctx, p.base, s, nil)
	if errors.Is(err, errHang) {
		return false, nil, nil
	} else if err != nil {
		return false, nil, err
	}
	expected := s.expect(run)
	if expected == nil {
		return false, nil, nil
	}
	// What varies in an ordinary run varies here too.
	b := newBaseline(expected, s.partial)
	if !s.partial {
		b.variations = maps.Clone(p.ordinary.variations)
	}

	// Where timing plays a part, only a difference that comes every time counts.
	const confirmations = 3
	for range confirmations {
		run, err := p.run(ctx, head, s, nil)
		if errors.Is(err, errHang) {
			return true, p.hang(), nil
		} else if err != nil {
			return false, nil, err
		}
		seen := s.observe(run)
		if seen == nil {
			return false, nil, nil
		}
		steady := true
		err = repeatWhile(func() bool { return steady && b.difference(seen) != nil }, func() error {
			again, err := p.run(ctx, p.base, s, nil)
			if err != nil {
				return err
			}
			if steady = s.expect(again) != nil; steady {
				b.learn(s.observe(again))
			}
			return nil
		})
		if errors.Is(err, errHang) || !steady {
			return false, nil, nil
		} else if err != nil {
			return false, nil, err
		}
		if difference = b.difference(seen); difference == nil || s.signal == nil {
			break
		}
	}
	return true, difference, nil
}

func (p *program) Exercise(ctx context.Context, b *workload.Build, env []string) error {
	for _, s := range append([]scenario{{}}, p.faults()...) {
		if _, err := p.run(ctx, b, s, env); err != nil && !errors.Is(err, errHang) {
			return err
		}
	}
	return nil
}

func (p *program) run(ctx context.Context, b *workload.Build, s scenario, env []string) (*workload.Run, error) {
	cmd, err := p.Command(ctx, b)
	if err != nil {
		return nil, err
	}
	cmd.Env = env
	if s.disturb != nil {
		done, err := s.disturb(&cmd)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	limited, cancel := context.WithTimeoutCause(ctx, workload.Patience(p.RunTime()), errHang)
	defer cancel()
	if s.signal == nil {
		return p.Observe(limited, cmd, nil)
	}
	delivered := false
	run, err := p.Observe(limited, cmd, func(running context.Context, process *proc.Process) {
		select {
		case <-running.Done():
		case <-time.After(s.delay(b == p.base)):
			delivered = process.Signal(s.signal) == nil
		}
	})
	if err == nil && !delivered {
		return nil, nil
	}
	return run, err
}

func (p *program) hang() *check.Result {
	return &check.Result{Kind: check.Output, Status: check.Failed, Cause: Timeout, Counterexample: &check.Counterexample{
		Before: "ends", After: "still running after " + unit.Duration(workload.Patience(p.RunTime())),
	}}
}

// failure adds the command line on which a difference shows.
func (p *program) failure(s scenario, r *check.Result) check.Result {
	words := []string{p.Name()}
	for _, arg := range p.Args() {
		words = append(words, shellWord(arg))
	}
	r.Counterexample.Input = s.prefix + strings.Join(words, " ") + s.suffix
	if s.condition != "" {
		r.Conditions = []check.Condition{s.condition}
	}
	return *r
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_./:=,@%+-]+$`) })

func shellWord(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

// randomPart matches what os.CreateTemp, a clock or a UUID puts in a file's name.
var randomPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f-]{16,}|\d+`) })

// observe returns all that a run put out.
func (p *program) observe(run *workload.Run) observation {
	o := observation{{cause: ExitStatus}: status(run), {cause: Stdout}: run.Stdout, {cause: Stderr}: run.Stderr}
	ordinals := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(run.Files)) {
		f, mode := run.Files[name], "removed"
		if p.randomNames {
			name = randomPart().ReplaceAllLiteralString(name, "*")
		}
		if f.Content != nil {
			o[part{File, name, ordinals[name]}], mode = f.Content, f.Mode.String()
		}
		o[part{FileMode, name, ordinals[name]}] = workload.ContentOf(mode)
		ordinals[name]++
	}
	return o
}

func status(run *workload.Run) *workload.Content {
	return workload.ContentOf(strconv.Itoa(run.Exit.Status))
}
