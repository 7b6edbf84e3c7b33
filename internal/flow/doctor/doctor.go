// Package doctor judges how well this machine and toolchain can measure.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc/scratch"
)

// A Report is the state of the machine.
type Report struct {
	Checks     []machine.Check   `json:"checks"`
	Resolution *Resolution       `json:"resolution,omitempty"`
	Warnings   []finding.Warning `json:"warnings"`
}

// A Resolution comes from comparing one benchmark with itself. Its figures are
// shares, with 0.01 for 1%.
type Resolution struct {
	Budget   time.Duration `json:"budget_ns"`
	Smallest float64       `json:"smallest_change"` // found about four times in five
	Drift    float64       `json:"drift"`           // of the slowest block over the fastest
}

// Examine checks the machine, and measures it unless the plan has no budget.
// The report is never nil: it holds what was learnt before any error.
func Examine(ctx context.Context, plan experiment.Plan) (*Report, error) {
	tool, err := gotool.Find(ctx, ".", nil)
	if err == nil {
		err = tool.CheckNative()
	}
	r := &Report{Checks: append([]machine.Check{toolchain(tool, err)}, machine.Inspect(ctx)...)}
	if err == nil && plan.Budget > 0 {
		r.Resolution, err = resolve(ctx, tool, plan)
	}
	return r, err
}

func toolchain(tool gotool.Tool, err error) machine.Check {
	env := tool.Env
	c := machine.Check{Name: "toolchain", Status: machine.OK, Detail: fmt.Sprintf("%s %s/%s", env.GOVERSION, env.GOOS, env.GOARCH)}
	if env.GOEXPERIMENT != "" {
		c.Detail += ", GOEXPERIMENT=" + env.GOEXPERIMENT
	}
	distorting := slices.DeleteFunc([]string{"race", "msan", "asan", "cover", "gcflags"}, func(flag string) bool { return len(tool.FlagValues(flag)) == 0 })
	switch {
	case err != nil:
		c.Status, c.Detail = machine.Broken, err.Error()
	case len(distorting) > 0:
		c.Status, c.Detail = machine.Noisy, fmt.Sprintf("%s, with -%s in GOFLAGS", c.Detail, distorting[0])
		c.Advice, c.Command = "Measure the code that you ship:", "unset GOFLAGS; go env -u GOFLAGS"
	case !env.AtLeast("go1.24"):
		c.Status, c.Advice = machine.Noisy, "Use Go 1.24 or later, with which benchmarks can take turns in warm processes."
	}
	return c
}

// The probe mixes branches, arithmetic and memory, as ordinary code does.
const probe = `package probe

import (
	"sort"
	"testing"
)

func BenchmarkProbe(b *testing.B) {
	numbers := make([]int, 2000)
	for i := 0; i < b.N; i++ {
		for j := range numbers {
			numbers[j] = j * 7919 % 2003
		}
		sort.Ints(numbers)
	}
}
`

func resolve(ctx context.Context, tool gotool.Tool, plan experiment.Plan) (*Resolution, error) {
	dir, err := scratch.Dir("")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module probe\n\ngo 1.21\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "probe_test.go"), []byte(probe), 0o600),
	); err != nil {
		return nil, err
	}
	tool = tool.In(dir).WithEnv("GOWORK=off").WithFlags("-mod=mod")
	packages, err := tool.List(ctx, ".")
	if err != nil {
		return nil, err
	}
	plan.LeastBlocks = plan.Blocks() // use the whole budget
	results, err := experiment.Benchmarks(ctx, plan, []experiment.Benchmark{{Name: "BenchmarkProbe", Sides: []experiment.Side{
		{Label: "a", Build: benchmark.Tests(tool, packages[0], dir)},
		{Label: "b", Build: benchmark.Tests(tool, packages[0], dir)},
	}}})
	if err != nil {
		return nil, err
	}
	result := results[0]
	if len(result.Failures) > 0 {
		return nil, fmt.Errorf("cannot run a benchmark here: %w", result.Failures[0].Err)
	}
	// A change as large as the interval's arm is found half of the time.
	const fourInFive = 1.4
	times, change := result.Sample(experiment.Time, "a").Values, result.Change(experiment.Time)
	arm := math.Log((100+change.High)/(100+change.Low)) / 2
	return &Resolution{
		Budget: plan.Budget, Smallest: max(math.Expm1(fourInFive*arm), result.Rule.Margin/200),
		Drift: slices.Max(times)/slices.Min(times) - 1,
	}, nil
}
