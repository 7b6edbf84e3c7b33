package tune

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/gclog"
	"github.com/whet/whet/internal/stats"
)

// A program is a simulated one with a steady live heap, on a noisy machine.
// Sizes are in mebibytes and times in seconds.
type program struct {
	live, allocated float64
	work            float64         // outside the collector
	overshoot       float64         // of a memory limit, as a share of it
	byProcs         map[int]float64 // the change in time with fewer processors
	pgoChange       float64
	free, quota     float64 // the memory and the cores that its container allows, if not 0
	noise           float64
	rng             *rand.Rand

	spent float64
}

const (
	baseMemory = 3
	markTime   = 0.001 // for each mebibyte live
)

func (p *program) run(s setting) (seconds, memory float64) {
	goal := max(p.live, 2) * 2
	if s.gogc > 0 {
		goal = max(p.live*(1+float64(s.gogc)/100), 4*float64(s.gogc)/100)
	}
	if limit := float64(s.limit) / mebibyte * (1 + p.overshoot); s.limit > 0 && (s.gogc == gcOff || limit < goal) {
		goal = max(limit, p.live*1.005)
	}
	seconds = p.work + math.Floor(p.allocated/(goal-p.live))*p.live*markTime
	seconds *= 1 + p.byProcs[s.procs]
	if s.pgo {
		seconds *= 1 + p.pgoChange
	}
	return seconds, baseMemory + min(goal, p.live+p.allocated)
}

func (p *program) measure(_ context.Context, _ string, plan experiment.Plan, settings ...setting) (*experiment.Result, error) {
	r := &experiment.Result{Rule: stats.Rule{Alpha: stats.DefaultAlpha, Margin: stats.DefaultMargin, Family: len(settings) - 1}}
	typical, _ := p.run(setting{})
	rounds := plan.Rounds
	if rounds == 0 {
		rounds = min(max(int(plan.Budget.Seconds()/typical/2), stats.MinBlocks), 32)
	}
	for _, s := range settings {
		seconds, memory := p.run(s)
		if seconds > patience*typical+1 {
			p.spent += patience*typical + 1
			r.Failures = append(r.Failures, experiment.Failure{Label: s.String(), Err: &benchmark.Hang{}})
			continue
		}
		var times, peaks []float64
		for range rounds {
			times, peaks = append(times, 1e9*seconds*math.Exp(p.noise*p.rng.NormFloat64())), append(peaks, memory*mebibyte)
			p.spent += seconds
		}
		r.Add(experiment.Time, experiment.Sample{Label: s.String(), Values: times})
		r.Add(experiment.CPUTime, experiment.Sample{Label: s.String(), Values: times})
		r.Add(experiment.PeakMemory, experiment.Sample{Label: s.String(), Values: peaks, Peak: memory * mebibyte})
	}
	r.Judge(settings[0].String())
	return r, nil
}

func (p *program) tune(t *testing.T, seed uint64, capMiB int64) *search {
	t.Helper()
	p.rng = rand.New(rand.NewPCG(seed, 0))
	var cycles []gclog.Cycle
	room := max(p.live, 4-p.live)
	for range int(p.allocated / room) {
		cycles = append(cycles, gclog.Cycle{
			HeapEnd: uint64(p.live+room) * mebibyte, Live: uint64(p.live) * mebibyte,
			BackgroundCPU: time.Duration(p.live * markTime * 1e9),
		})
	}
	seconds, memory := p.run(setting{})
	usage := proc.Usage{Wall: time.Duration(seconds * 1e9), User: time.Duration(seconds * 1e9), PeakMemory: int64(memory * mebibyte)}
	s := &search{
		Result: &Result{MaxMemory: capMiB * mebibyte}, meter: p, model: newModel(cycles, usage.PeakMemory),
		probe: usage, budget: DefaultBudget, limits: machine.Limits{FreeMemory: cmp.Or(p.free, 16384) * mebibyte, CPUQuota: p.quota},
	}
	s.model.procs = 8
	if err := s.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// churner spends half of its second in the collector.
func churner() *program { return &program{live: 50, allocated: 500, work: 0.5, noise: 0.02} }

func TestWithNoCapItStopsAtTheKnee(t *testing.T) {
	p := &program{live: 20, allocated: 1000, work: 0.3, noise: 0.02}
	s := p.tune(t, 1, 0)
	if s.chosen.gogc < 400 || s.chosen.gogc > 800 || s.chosen.limit != 0 || s.Recommended.Time.Verdict != stats.Better {
		t.Errorf("chose %v: %+v", s.chosen, s.Recommended)
	}
	if len(s.Trials) > 12 || p.spent > DefaultBudget.Seconds()*1.1 {
		t.Errorf("%d trials in %.0f s", len(s.Trials), p.spent)
	}
}

func TestRecommendationStaysUnderTheCapWithHeadroom(t *testing.T) {
	for _, capMiB := range []int64{90, 110, 160, 300, 1000} {
		for _, overshoot := range []float64{0, 0.2} {
			p := churner()
			p.overshoot = overshoot
			s := p.tune(t, 1, capMiB)
			seconds, memory := p.run(s.chosen)
			// The best that could be done is to use all the room.
			ideal, _ := p.run(setting{gogc: gcOff, limit: int64(float64(capMiB*mebibyte-baseMemory*mebibyte) * 0.88 / (1 + overshoot))})
			if !s.Recommended.Fits || memory > 0.9*float64(capMiB) || seconds > 1.25*ideal {
				t.Errorf("cap %d, overshoot %v: %v takes %.2f s (ideal %.2f) and %.0f MiB", capMiB, overshoot, s.chosen, seconds, ideal, memory)
			}
		}
	}
}

func TestImpossibleCapStopsThrashingAndRecommendsNothing(t *testing.T) {
	s := churner().tune(t, 1, 40)
	if s.Recommended.Fits || len(s.Recommended.Env) != 0 || !strings.Contains(s.Recommended.Reason, "is live") {
		t.Errorf("got %+v", s.Recommended)
	}
	if trial := s.Trials[1]; trial.Status != Stopped || !strings.Contains(trial.Problem, "thrashing") {
		t.Errorf("got %+v", trial)
	}
}

// With much noise some setting always looks faster. The fresh measurement must
// turn it down as often as its error rate promises.
func TestNoiseAloneKeepsTheDefaults(t *testing.T) {
	tempted, fooled := 0, 0
	for seed := range uint64(200) {
		s := (&program{live: 2, work: 0.5, noise: 0.15}).tune(t, seed, 0)
		if len(s.Recommended.Env) > 0 {
			fooled++
		} else if strings.Contains(s.Recommended.Reason, "fresh measurement") {
			tempted++
		}
	}
	if tempted < 30 || fooled > 6 {
		t.Errorf("of 200 searches, %d turned down a lucky setting and %d recommended one", tempted, fooled)
	}
}

func TestFewerProcessorsCombineWithTheBestGOGC(t *testing.T) {
	p := churner()
	p.byProcs = map[int]float64{4: -0.1, 2: -0.2, 1: -0.5}
	if s := p.tune(t, 1, 0); s.chosen.procs != 1 || s.chosen.gogc < 200 {
		t.Errorf("chose %v", s.chosen)
	}
}

func TestCPUQuotaIsACandidate(t *testing.T) {
	p := churner()
	p.quota, p.byProcs = 2.5, map[int]float64{3: -0.4}
	if s := p.tune(t, 1, 0); s.chosen.procs != 3 {
		t.Errorf("chose %v", s.chosen)
	}
}

func TestNoTrialOutgrowsItsContainer(t *testing.T) {
	p := churner()
	p.free = 250
	for _, trial := range p.tune(t, 1, 0).Trials {
		if trial.PeakMemory > 250*mebibyte {
			t.Errorf("%s took %d MiB", trial.Label, trial.PeakMemory/mebibyte)
		}
	}
}

func TestProfileIsWrittenOnlyForAGainAndOnRequest(t *testing.T) {
	for _, c := range []struct {
		change      float64
		write, want bool
	}{{-0.1, true, true}, {-0.1, false, false}, {0, true, false}, {0.1, true, false}} {
		p := &program{live: 2, work: 0.5, pgoChange: c.change, noise: 0.02, rng: rand.New(rand.NewPCG(1, 0))}
		dir := t.TempDir()
		r, err := judgePGO(t.Context(), p, Request{Budget: DefaultBudget, Write: c.write}, setting{}, []byte("profile"), dir)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(filepath.Join(dir, "default.pgo"))
		if (string(data) == "profile") != c.want || (r.Written != "") != c.want || r.Gain != (c.change < 0) {
			t.Errorf("%+v: got %+v, and the file holds %q", c, r, data)
		}
	}
}
