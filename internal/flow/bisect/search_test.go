package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
)

// A simulation is a line of commits whose true times are known. Each layout of a
// commit has its own luck, which stays with it, and each block adds noise.
type simulation struct {
	steps  map[int]float64 // by commit, in percent
	broken []int
	inert  func(commit int) bool // it changes no code
	noise  float64               // of a block's log ratio, as beside a busy neighbour

	seed        uint64
	random      *rand.Rand
	comparisons int
	after       func() // each comparison
}

const (
	commits     = 64
	layoutNoise = 0.015
)

func index(c version.Commit) int {
	i, _ := strconv.Atoi(c.ID)
	return i
}

func (s *simulation) time(commit, layout int) float64 {
	time := math.Exp(layoutNoise * rand.New(rand.NewPCG(s.seed, uint64(commit<<16|layout))).NormFloat64())
	for i := range commit + 1 {
		time *= 1 + s.steps[i]/100
	}
	return time
}

// compare stops as an experiment with the default budget would.
func (s *simulation) compare(ctx context.Context, from, to version.Commit, q question) (c stats.Change, err error) {
	if slices.Contains(s.broken, index(to)) {
		return c, &skipError{to, DoesNotBuild, errors.New("broken")}
	}
	if s.comparisons++; s.after != nil {
		s.after()
	}
	rule := stats.Rule{Alpha: alpha, Margin: stats.DefaultMargin, Layouts: stats.ShuffledLayouts}
	budget := experiment.Plan{Budget: experiment.DefaultBudget}.Blocks()
	var base, head []float64
	for n := 1; n <= experiment.Overtime*budget; n++ {
		base = append(base, s.time(index(from), n))
		head = append(head, s.time(index(to), n)*math.Exp(s.noise*s.random.NormFloat64()))
		if n < stats.MinBlocks {
			continue
		}
		c = rule.Judge(base, head, stats.LowerIsBetter)
		if q.answered(c) && (q.purpose == Probe || n == budget || rule.Settled(base, head)) {
			break
		}
	}
	return c, context.Cause(ctx)
}

func (s *simulation) same(_ context.Context, a, b version.Commit) bool {
	for i := index(a) + 1; i <= index(b); i++ {
		if s.inert == nil || !s.inert(i) {
			return false
		}
	}
	return true
}

// bisect returns each step as "from-to", with any cause.
func (s *simulation) bisect(ctx context.Context, seed uint64, hints ...span) (found []string, err error) {
	s.seed, s.random, s.comparisons = seed, rand.New(rand.NewPCG(seed, 0)), 0
	line := make([]version.Commit, commits+1)
	for i := range line {
		line[i].ID = fmt.Sprintf("%040d", i)
	}
	rise, _ := s.compare(ctx, line[0], line[commits], isThereARegression(stats.DefaultMargin))
	if !rises(rise, stats.DefaultMargin) {
		return nil, nil
	}
	steps, err := (&search{meter: s, line: line, margin: stats.DefaultMargin, hints: hints}).run(ctx, rise)
	for _, step := range steps {
		found = append(found, fmt.Sprintf("%d-%d%s", step.from, step.to, step.cause))
	}
	return found, err
}

func TestOneSmallStepIsFoundInNoise(t *testing.T) {
	const trials = 200
	right, comparisons := 0, 0
	for seed := range trials {
		at := 1 + seed%commits
		s := &simulation{steps: map[int]float64{at: 5}, noise: 0.03}
		if found, _ := s.bisect(t.Context(), uint64(seed)); slices.Equal(found, []string{fmt.Sprintf("%d-%d", at-1, at)}) {
			right++
		}
		comparisons += s.comparisons
	}
	t.Logf("right in %d of %d, with %.1f comparisons each", right, trials, float64(comparisons)/trials)
	if right < trials*19/20 || comparisons > 12*trials {
		t.Fail()
	}
}

func TestNoCommitIsBlamedForNoise(t *testing.T) {
	const trials = 200
	for seed := range trials {
		if found, _ := (&simulation{noise: 0.03}).bisect(t.Context(), uint64(seed)); len(found) > 0 {
			t.Errorf("seed %d: %v", seed, found)
		}
	}
}

func TestHistories(t *testing.T) {
	const trials, leastRight = 20, 18
	for name, c := range map[string]struct {
		simulation
		want []string
	}{
		"two equal steps":          {simulation{steps: map[int]float64{10: 8, 50: 8}}, []string{"9-10", "49-50"}},
		"a large step and a small": {simulation{steps: map[int]float64{7: 6, 41: 200}}, []string{"6-7", "40-41"}},
		"three in a row":           {simulation{steps: map[int]float64{31: 10, 32: 10, 33: 10}}, []string{"30-31", "31-32", "32-33"}},
		"both ends":                {simulation{steps: map[int]float64{1: 10, 64: 20}}, []string{"0-1", "63-64"}},
		"a gain hides part of it":  {simulation{steps: map[int]float64{20: -20, 45: 40}}, []string{"44-45"}},
		"broken commits elsewhere": {simulation{steps: map[int]float64{50: 8}, broken: []int{16, 30, 31, 32, 33, 48, 56}}, []string{"49-50"}},
		"broken commits around it": {simulation{steps: map[int]float64{32: 8}, broken: []int{31, 32, 33}}, []string{"30-34unmeasurable"}},
	} {
		right := 0
		for seed := range trials {
			c.noise = 0.02
			if found, err := c.bisect(t.Context(), uint64(seed)); err == nil && slices.Equal(found, c.want) {
				right++
			} else {
				t.Logf("%s, seed %d: %v, error %v", name, seed, found, err)
			}
		}
		if right < leastRight {
			t.Errorf("%s: right in %d of %d", name, right, trials)
		}
	}
}

func TestAGradualRiseGivesRanges(t *testing.T) {
	s := &simulation{steps: map[int]float64{}, noise: 0.02}
	for i := 1; i <= commits; i++ {
		s.steps[i] = 0.1
	}
	for seed := range 10 {
		found, _ := s.bisect(t.Context(), uint64(seed))
		if !slices.ContainsFunc(found, func(step string) bool { return strings.HasSuffix(step, string(Gradual)) }) {
			t.Errorf("seed %d: %v", seed, found)
		}
	}
}

func TestCommitsThatChangeNoCodeAreNotMeasured(t *testing.T) {
	s := &simulation{steps: map[int]float64{40: 30}, inert: func(i int) bool { return i != 40 }}
	if found, _ := s.bisect(t.Context(), 1); !slices.Equal(found, []string{"39-40"}) || s.comparisons != 2 {
		t.Errorf("%v in %d comparisons; want those of the ends and of the step", found, s.comparisons)
	}
}

func TestAHintIsCheckedAndNotTrusted(t *testing.T) {
	s := &simulation{steps: map[int]float64{40: 30}}
	if found, _ := s.bisect(t.Context(), 1, span{39, 40}); !slices.Equal(found, []string{"39-40"}) || s.comparisons != 4 {
		t.Errorf("a right hint: %v in %d comparisons", found, s.comparisons)
	}
	if found, _ := s.bisect(t.Context(), 1, span{9, 10}); !slices.Equal(found, []string{"39-40"}) {
		t.Errorf("a wrong hint: %v", found)
	}
}

func TestAnInterruptKeepsTheRangeSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := &simulation{steps: map[int]float64{40: 30}}
	s.after = func() {
		if s.comparisons == 4 { // the ends, 32, 48 and then 40
			cancel()
		}
	}
	if found, err := s.bisect(ctx, 1); err == nil || !slices.Equal(found, []string{"32-48interrupted"}) {
		t.Errorf("%v, error %v", found, err)
	}
}
