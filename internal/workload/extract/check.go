package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A ReplayError is a benchmark that does not compile, fails or hangs.
type ReplayError struct {
	Function string
	Output   string
	Losses   []Loss
}

func (e *ReplayError) Error() string {
	advice := "It may need state that is not in its arguments or its package; try a function that it calls, or one that calls it"
	if len(e.Losses) > 0 {
		var names []string
		for _, loss := range e.Losses[:min(len(e.Losses), 5)] {
			names = append(names, fmt.Sprintf("%s (%s)", loss.Name, loss.Type))
		}
		advice = "These could not be recorded: " + strings.Join(names, ", ") + ". Try a function that does not need them"
	}
	return fmt.Sprintf("the recorded calls of %s cannot be replayed:\n%s\n%s", e.Function, e.Output, advice)
}

// try runs a benchmark, and fills in what it measured.
func (b *Benchmark) try(ctx context.Context, v *version.Version, f Function, scratch string) error {
	laid := maps.Clone(b.Files)
	// Any file of test data has it run in a copy, where a function that writes
	// or removes files by relative names does no harm.
	if b.Effect != "" {
		laid[filepath.Join(f.Package.Dir, "testdata", b.Name, "copy")] = []byte{}
	}
	v = v.With(laid)
	failure := func(output string) error {
		const mostLines = 12
		lines := slices.Collect(strings.Lines(strings.TrimSpace(gotool.WithoutOverlayPaths(output))))
		return &ReplayError{b.Function, strings.TrimSpace(strings.Join(lines[:min(len(lines), mostLines)], "")), b.Losses}
	}
	binary, err := v.Tool.BuildTest(ctx, filepath.Join(scratch, gotool.Executable("extracted.test")), f.Package)
	if unbuilt, ok := errors.AsType[*gotool.BuildError](err); ok {
		return failure(unbuilt.Output)
	} else if err != nil {
		return err
	}
	if binary.Dir, err = v.RunDir(ctx, f.Package.Dir); err != nil {
		return err
	}

	round := time.Duration(b.RunTime * float64(b.Recorded))
	run := func(rounds int) (used time.Duration, err error) {
		limit := workload.Patience(time.Duration(rounds)*round) + time.Minute // for loading
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		cmd := binary.Command("-test.run=^$", "-test.bench=^"+b.Name+"$", fmt.Sprintf("-test.benchtime=%dx", rounds*b.Recorded))
		var stdout bytes.Buffer
		var stderr proc.Transcript
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		exit, err := cmd.Run(limited)
		switch {
		case ctx.Err() == nil && limited.Err() != nil:
			return 0, failure(fmt.Sprintf("They do not end within %v.", limit.Round(time.Second)))
		case err != nil:
			return 0, err
		case exit.Status != 0 && stderr.String() != "":
			return 0, failure(stderr.String())
		}
		for results := benchfmt.NewReader(bytes.NewReader(stdout.Bytes()), ""); results.Scan(); {
			if result, ok := results.Result().(*benchfmt.Result); ok && exit.Status == 0 {
				seconds, _ := result.Value("sec/op")
				b.ReplayTime = seconds * 1e9
				return exit.CPU(), nil
			}
		}
		return 0, failure(stdout.String())
	}
	// What reaches outside the process is not done more often than the run did it.
	once, err := run(1)
	if err != nil || b.Effect != "" {
		return err
	}
	// A second round shows whether the first was undone, and more give a steady time.
	const enough, mostResets = 300 * time.Millisecond, 100
	rounds := max(2, int(enough/max(round, time.Duration(b.ReplayTime*float64(b.Recorded)), time.Microsecond)))
	if len(b.Changed) > 0 {
		rounds = min(rounds, mostResets)
	}
	all, err := run(rounds)
	if err == nil && len(b.Changed) > 0 && all-once > enough {
		b.ResetRatio = float64(all-once) / max(1, b.ReplayTime*float64(rounds*b.Recorded))
	}
	return err
}
