package experiment

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// A roughMachine changes speed for spells at a time, and interrupts one sample in ten.
type roughMachine struct {
	commandSubject
	costs  []time.Duration // by side; negative to fail
	random *rand.Rand
	speed  float64
}

func (*roughMachine) open(context.Context, int) time.Duration { return 0 }

func (m *roughMachine) round(ctx context.Context, _ time.Duration) []reading {
	return m.trial.inRandomOrder(ctx, func(side int) (reading, error) { return m.sample(ctx, side) })
}

func (m *roughMachine) sample(ctx context.Context, side int) (reading, error) {
	if m.costs[side] < 0 {
		return nil, errors.New("broken")
	}
	if m.speed == 0 || m.random.IntN(100) == 0 {
		m.speed = 1 + m.random.Float64()
	}
	took := float64(m.costs[side]) * m.speed * (1 + 0.02*m.random.NormFloat64() + 4*float64(m.random.IntN(10)/9))
	time.Sleep(time.Duration(took))
	return reading{Time: took}, ctx.Err()
}

// onRoughMachine runs one trial on a simulated clock, until limit.
func onRoughMachine(t *testing.T, plan Plan, limit time.Duration, costs ...time.Duration) (r *Result, err error) {
	t.Setenv(nested, "1")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		plan = plan.withDefaults(len(costs) - 1)
		one := newTrial(plan, []string{"a", "b", "c"}[:len(costs)], make([]*benchmark.Build, len(costs)))
		one.subject = &roughMachine{commandSubject: commandSubject{trial: one}, costs: costs, random: rand.New(rand.NewPCG(1, 2))}
		var results []*Result
		results, err = run(ctx, plan, []*trial{one})
		r = results[0]
	})
	return r, err
}

func TestPairingSeesThroughARoughMachine(t *testing.T) {
	r, err := onRoughMachine(t, Plan{LeastBlocks: 8}, time.Hour, time.Millisecond, 1050*time.Microsecond)
	if c := r.Change(Time); err != nil || c.Verdict != stats.Worse || math.Abs(c.Percent-5) > 1 || r.Spent > DefaultBudget {
		t.Errorf("%+v after %v: %v", c, r.Spent, err)
	}
}

func TestOnlyAnErraticSubjectIsCalledNoisy(t *testing.T) {
	if r, _ := onRoughMachine(t, Plan{}, time.Hour, time.Millisecond, 2*time.Millisecond); len(r.Warnings) > 0 {
		t.Errorf("a steady subject on a rough machine: %v", r.Warnings)
	}
	erratic, random := newTrial(Plan{}.withDefaults(0), []string{"a"}, []*benchmark.Build{nil}), rand.New(rand.NewPCG(1, 2))
	erratic.subject = &roughMachine{}
	var rounds [][]reading
	for range 100 {
		rounds = append(rounds, []reading{{Time: 1 + 9*random.Float64()}})
	}
	if erratic.addBlock(rounds); len(erratic.result().Warnings) != 1 {
		t.Errorf("an erratic subject: %v", erratic.result().Warnings)
	}
}

func TestAFailingSideLeavesTheOthers(t *testing.T) {
	r, _ := onRoughMachine(t, Plan{}, time.Hour, 2*time.Millisecond, -1, time.Millisecond)
	if len(r.Failures) != 1 || r.Sample(Time, "b") != nil || r.Sample(Time, "c").Change.Verdict != stats.Better {
		t.Errorf("%+v", r)
	}
	if r, _ = onRoughMachine(t, Plan{FailFast: true}, time.Hour, time.Millisecond, -1); len(r.Metrics) > 0 {
		t.Errorf("it went on: %+v", r)
	}
}

func TestAnInterruptKeepsWhatWasMeasured(t *testing.T) {
	r, err := onRoughMachine(t, Plan{}, 700*time.Millisecond, time.Millisecond, time.Millisecond)
	if err == nil || len(r.Failures) > 0 || r.Sample(Time, "b").N != 3 {
		t.Errorf("%+v: %v", r, err)
	}
}

func TestASlowSubjectStopsAtTheFewestBlocks(t *testing.T) {
	r, _ := onRoughMachine(t, Plan{}, time.Hour, 10*time.Second, 10*time.Second)
	if r.Rounds != stats.MinBlocks || r.Change(Time).Verdict != stats.Inconclusive || r.Need <= r.Spent {
		t.Errorf("%+v", r)
	}
}

func TestAnUndecidedTrialGetsOvertimeOnce(t *testing.T) {
	plan := Plan{Undecided: func(*Result) bool { return true }}
	r, _ := onRoughMachine(t, plan, time.Hour, time.Millisecond, time.Millisecond)
	if budgets := float64(r.Spent) / float64(DefaultBudget); math.Abs(budgets-Overtime) > 0.2 {
		t.Errorf("it took %.2f budgets, want %d", budgets, Overtime)
	}
}

func TestACountOfSamplesIsExact(t *testing.T) {
	r, _ := onRoughMachine(t, Plan{Samples: 11}, time.Hour, time.Millisecond, 2*time.Millisecond)
	if n := r.Sample(Time, "b").N; n != 11 {
		t.Errorf("%d samples, want 11", n)
	}
}

func TestTheFiguresShownAgreeWithTheChange(t *testing.T) {
	// The machine slowed down during one pair, so the medians rise though most pairs fall.
	r := &Result{Rule: stats.Rule{Alpha: 0.05, Margin: 2}}
	r.Add(Time, Sample{Label: "a", Values: []float64{80, 80, 85, 120, 120}})
	r.Add(Time, Sample{Label: "b", Values: []float64{72, 72, 90, 108, 108}})
	r.Judge("a")
	shown := 100 * (r.Sample(Time, "b").Figure()/r.Sample(Time, "a").Figure() - 1)
	if c := r.Change(Time); c.Percent > -5 || math.Abs(shown-c.Percent) > 1e-9 {
		t.Errorf("the figures differ by %.2f%%, and the change is %.2f%%", shown, c.Percent)
	}
}

func TestTwoExperimentsTakeTurns(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv(nested, "")
	held, release, _ := TakeTurn(t.Context(), func() {})
	if _, _, err := TakeTurn(held, func() { t.Error("the holder waits for itself"); release() }); err != nil {
		t.Fatal(err)
	}
	waited := false
	_, again, err := TakeTurn(t.Context(), func() { waited = true; release() })
	if again(); err != nil || !waited {
		t.Errorf("waited: %v, error: %v", waited, err)
	}
}
