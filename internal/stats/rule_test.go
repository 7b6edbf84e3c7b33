package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A noise draws the log of one side's error in one block.
type noise struct {
	name string
	draw func(*rand.Rand) float64
}

func noises() []noise {
	return []noise{
		{"normal", func(r *rand.Rand) float64 { return 0.015 * r.NormFloat64() }},
		{"two layouts", func(r *rand.Rand) float64 { return 0.1*float64(r.IntN(2)) + 0.002*r.NormFloat64() }},
		{"rare bad layout", func(r *rand.Rand) float64 { return 0.3*float64(r.IntN(10)/9) + 0.005*r.NormFloat64() }},
		{"skewed", func(r *rand.Rand) float64 { return 0.02 * r.ExpFloat64() }},
	}
}

// simulate measures as the experiment does, until the rule or the budget stops it.
func simulate(rule Rule, random *rand.Rand, n noise, percent float64, budget int) (Change, int) {
	var base, head []float64
	luck := n.draw(random)
	for len(base) < budget && !rule.Settled(base, head) {
		machine := 1 + random.Float64() // a drift that both sides share
		if rule.Layouts != FixedBase {
			luck = n.draw(random)
		}
		base = append(base, machine*math.Exp(luck))
		head = append(head, machine*math.Exp(n.draw(random))*(1+percent/100))
	}
	return rule.Judge(base, head, LowerIsBetter), len(base)
}

func usual(family int) Rule {
	return Rule{Alpha: DefaultAlpha, Margin: DefaultMargin, Family: family, Layouts: ShuffledLayouts}
}

func TestIntervalsOfASuiteHoldTogetherWhereverItStops(t *testing.T) {
	const suites = 1000
	for _, n := range noises() {
		for _, c := range []struct {
			family, budget int
			percent        float64
		}{{1, 16, 0}, {1, 64, 0}, {10, 16, 0}, {10, 32, 2}, {1, 16, 5}, {5, 8, -40}} {
			random, missed := rand.New(rand.NewPCG(1, 2)), 0
			for range suites {
				for range c.family {
					if got, _ := simulate(usual(c.family), random, n, c.percent, c.budget); got.Low > c.percent || got.High < c.percent {
						missed++
						break
					}
				}
			}
			t.Logf("%s %+v: %d of %d suites missed", n.name, c, missed, suites)
			if missed > suites*DefaultAlpha {
				t.Errorf("%s %+v: that is over alpha", n.name, c)
			}
		}
	}
}

// This shows that the simulation can tell a bad rule from a good one.
func TestLookingAfterEveryBlockRaisesFalseAlarms(t *testing.T) {
	const trials = 500
	random, n, alarms := rand.New(rand.NewPCG(1, 2)), noises()[0], 0
	for range trials {
		var ratios []float64
		for len(ratios) < 32 {
			if ratios = append(ratios, n.draw(random)); len(ratios) >= MinBlocks && math.Abs(Mean(ratios)) > meanHalfWidth(ratios, DefaultAlpha) {
				alarms++
				break
			}
		}
	}
	if t.Logf("%d of %d", alarms, trials); alarms < 3*trials*DefaultAlpha {
		t.Error("too few false alarms")
	}
}

func TestVerdictsAndEarlyStops(t *testing.T) {
	const trials = 1000
	quiet := noise{"quiet", func(r *rand.Rand) float64 { return 0.003 * r.NormFloat64() }}
	gated, fixed := usual(1), usual(1)
	gated.Gate, fixed.Layouts = 3, FixedBase
	for name, c := range map[string]struct {
		rule    Rule
		noise   noise
		percent float64
		want    func(c Change, blocks int) bool
	}{
		"a huge gain stops at once":         {usual(1), quiet, -95, func(c Change, blocks int) bool { return c.Verdict == Better && blocks == MinBlocks }},
		"no change is shown to be the same": {usual(10), quiet, 0, func(c Change, blocks int) bool { return c.Verdict == Same && blocks >= EnoughLayouts }},
		"a small loss is found":             {usual(10), noises()[0], 5, func(c Change, _ int) bool { return c.Verdict == Worse }},
		"a gate waits until it can tell":    {gated, noises()[0], 6, func(c Change, _ int) bool { return c.Exceeds(3, LowerIsBetter) }},
		"a loss under the gate passes":      {gated, noises()[0], 2.9, func(c Change, _ int) bool { return !c.Exceeds(3, LowerIsBetter) }},
		"a fixed base's luck is no change":  {fixed, noises()[0], 0, func(c Change, _ int) bool { return c.Low <= 0 && 0 <= c.High }},
	} {
		random, right := rand.New(rand.NewPCG(3, 4)), 0
		for range trials {
			if c.want(simulate(c.rule, random, c.noise, c.percent, 16)) {
				right++
			}
		}
		if right < trials*(1-DefaultAlpha) {
			t.Errorf("%s: only in %d of %d", name, right, trials)
		}
	}
}

func TestTheShortfallSettlesMostComparisons(t *testing.T) {
	random, rule, n := rand.New(rand.NewPCG(5, 6)), usual(4), noises()[0]
	tried, settled := 0, 0
	for range 300 {
		if c, blocks := simulate(rule, random, n, 1.5, 8); c.Verdict == Inconclusive {
			tried++
			if again, _ := simulate(rule, random, n, 1.5, int(float64(blocks)*rule.Shortfall(c, blocks))); again.Verdict != Inconclusive {
				settled++
			}
		}
	}
	if t.Logf("%d of %d", settled, tried); tried < 100 || settled < tried/2 {
		t.Error("the estimate is too low")
	}
}

func TestCountsAndRates(t *testing.T) {
	rule := usual(1)
	if c := rule.JudgeAlongside([]float64{0, 0, 0}, []float64{1, 1, 1}, LowerIsBetter); !c.Exceeds(1000, LowerIsBetter) {
		t.Errorf("from no allocations to one: %+v", c)
	}
	if c := rule.JudgeAlongside([]float64{0, 1, 0}, []float64{1, 0, 0}, LowerIsBetter); c.Verdict != Inconclusive {
		t.Errorf("flickering counts: %+v", c)
	}
	if c := Exact(100, 50, HigherIsBetter); !c.Exceeds(99, HigherIsBetter) || c.Exceeds(101, HigherIsBetter) {
		t.Errorf("half the rate is twice the time: %+v", c)
	}
}
