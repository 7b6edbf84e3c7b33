package search

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A plantedRewrite is a rewrite whose effects a test decides.
type plantedRewrite struct {
	name    string
	shares  map[string]float64 // by benchmark
	factors map[string]float64 // of each benchmark's time
	breaks  bool               // it fails the tests
	differs bool               // it fails the differential check
	unrun   bool               // no comparison runs it
	after   string             // it matches only once this one is applied
	rival   string             // it no longer applies once this one has
	lucky   bool               // it looks faster in its trial alone
	allocs  bool               // it halves the allocations
}

// A simulation proposes and proves planted rewrites. It resolves changes of 5% or
// more in a trial, and any in a longer look. A patch has one file for each rewrite.
type simulation struct {
	dir      string
	rewrites []plantedRewrite
	budget   Budget
	trials   int
	base     *version.Version // that it proves against
}

func simulate(t *testing.T, rewrites ...plantedRewrite) (*simulation, *Search) {
	sim := &simulation{dir: t.TempDir(), rewrites: rewrites, budget: NewBudget(0, 0, 4), base: version.WorkingTree(gotool.Tool{})}
	return sim, New(Options{
		Base: sim.base, Budget: sim.budget, Deadline: time.Now().Add(time.Hour), Criteria: criteria,
		Progress: progress.Discard{}, Tried: func(*Outcome) {},
		Prover: func(base *version.Version, _ differential.Tolerance) Prover {
			if base == sim.base {
				return sim
			}
			other := *sim
			other.base = base
			return &other
		},
	})
}

var criteria = speed.Criteria{MaxLoss: speed.DefaultMaxLoss}

// fates says, by rule, what became of each edit: its status, or the cause of its rejection.
func fates(t *testing.T, s *Search) map[string]string {
	got := map[string]string{}
	for _, o := range s.Outcomes {
		switch {
		case o.Status != Rejected:
			got[o.Rule] += string(o.Status)
		case o.Cause == Checked:
			got[o.Rule] += string(o.Check.Cause)
		default:
			got[o.Rule] += string(o.Cause)
		}
		if inPatch := slices.Contains(s.Patch.Files(), o.File); inPatch != (o.Status == Kept) {
			t.Errorf("%s is %s, and its presence in the patch is %v", o.Rule, o.Status, inPatch)
		}
	}
	return got
}

type by = map[string]float64

func winner(name, benchmark string, share float64) plantedRewrite {
	return plantedRewrite{name: name, shares: by{benchmark: share}, factors: by{benchmark: 1 - share}}
}

func with(r plantedRewrite, change func(*plantedRewrite)) plantedRewrite {
	change(&r)
	return r
}

func (s *simulation) file(name string) string { return filepath.Join(s.dir, name) }

func (s *simulation) applied(v *version.Version) []plantedRewrite {
	return slices.DeleteFunc(slices.Clone(s.rewrites), func(r plantedRewrite) bool { return !v.Has(s.file(r.name)) })
}

func (s *simulation) Propose(_ context.Context, p patch.Patch) (proposals []*propose.Proposal, err error) {
	for _, r := range s.rewrites {
		has := func(name string) bool { return slices.Contains(p.Files(), s.file(name)) }
		if has(r.name) || has(r.rival) || r.after != "" && !has(r.after) {
			continue
		}
		proposal := &propose.Proposal{
			Edits: []propose.Edit{{Rule: r.name, ID: r.name, File: s.file(r.name)}}, Shares: map[workload.Case]float64{},
			Apply: func(_ context.Context, to patch.Patch) (patch.Patch, error) {
				if r.rival != "" && slices.Contains(to.Files(), s.file(r.rival)) {
					return to, nil
				}
				return to.With(s.file(r.name), nil, []byte("x\n")), nil
			},
		}
		for name, share := range r.shares {
			proposal.Shares[workload.Case{Name: name}] = share
		}
		proposals = append(proposals, proposal)
	}
	return proposals, nil
}

func (s *simulation) Check(_ context.Context, head *version.Version, depth prove.Depth) ([]check.Result, error) {
	coverage := check.Result{Kind: check.Coverage, Status: check.Passed}
	for _, r := range s.applied(head) {
		switch line := (check.Line{File: s.file(r.name), Line: 1}); {
		case r.breaks && depth >= prove.Screened:
			return []check.Result{{Kind: check.Tests, Status: check.Failed, Cause: "test"}}, nil
		case r.differs && depth == prove.Thorough:
			return []check.Result{{Kind: check.Differential, Status: check.Failed, Cause: "result"}}, nil
		case r.unrun:
			coverage.Status, coverage.Cause, coverage.Lines = check.Unknown, "not-run", append(coverage.Lines, line)
		default:
			coverage.Covered = append(coverage.Covered, line)
		}
	}
	return []check.Result{coverage}, nil
}

func (s *simulation) Time(_ context.Context, from, to *version.Version, cases []workload.Case, budget time.Duration) ([]speed.Measurement, error) {
	if budget > s.budget.trial() {
		return s.compare(from, to, cases, 0, false), nil
	}
	s.trials++
	return s.compare(from, to, cases, 5, false), nil
}

func (s *simulation) Prove(ctx context.Context, head *version.Version, _ prove.Effort) (*prove.Proof, error) {
	checks, err := s.Check(ctx, head, prove.Thorough)
	all := []workload.Case{{Name: "A"}, {Name: "B"}, {Name: "C"}, {Name: "E"}}
	measured := s.compare(s.base, head, all, 0, true)
	return &prove.Proof{Checks: append(checks, criteria.Judge(measured)), Measured: measured}, err
}

func (s *simulation) compare(from, to *version.Version, cases []workload.Case, resolution float64, final bool) (measured []speed.Measurement) {
	cost := func(v *version.Version, name string) (time, allocs float64) {
		time, allocs = 1, 8
		for _, r := range s.applied(v) {
			if factor, ok := r.factors[name]; ok && (!r.lucky || !final) {
				time *= factor
			}
			if r.allocs && r.shares[name] > 0 {
				allocs /= 2
			}
		}
		return time, allocs
	}
	for _, c := range cases {
		before, allocsBefore := cost(from, c.Name)
		after, allocsAfter := cost(to, c.Name)
		change := stats.Exact(before, after, stats.LowerIsBetter)
		if change.Percent != 0 && math.Abs(change.Percent) < resolution {
			change.Verdict = stats.Inconclusive
		}
		measured = append(measured, speed.Measurement{
			Name: c.Name, Time: change, Allocations: &check.Figure{Change: stats.Exact(allocsBefore, allocsAfter, stats.LowerIsBetter)},
		})
	}
	return measured
}

func TestSearch(t *testing.T) {
	breaking := func(r *plantedRewrite) { r.breaks = true }
	allocsOnly := []plantedRewrite{{name: "lean", shares: by{"A": 0.2}, allocs: true}}

	for name, c := range map[string]struct {
		rewrites   []plantedRewrite
		keepAllocs bool
		late       bool              // the deadline has passed
		want       map[string]string // by rule: "kept", or the cause of its rejection
		trials     int
	}{
		"independent rewrites share a trial": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), winner("two", "B", 0.3), {name: "idle", shares: by{"C": 0.3}}},
			want:     map[string]string{"one": "kept", "two": "kept", "idle": "no-gain"},
			trials:   1,
		},
		"an idle rewrite does not ride on another's gain": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), {name: "idle", shares: by{"A": 0.2}}},
			want:     map[string]string{"one": "kept", "idle": "no-gain"},
			trials:   2,
		},
		"a difference that only the proof finds is traced to its cause": {
			rewrites: []plantedRewrite{with(winner("wrong", "A", 0.4), func(r *plantedRewrite) { r.differs = true }), winner("right", "B", 0.3)},
			want:     map[string]string{"wrong": "result", "right": "kept"},
			trials:   1,
		},
		"a gain that no comparison runs is not kept": {
			rewrites: []plantedRewrite{with(winner("unrun", "A", 0.4), func(r *plantedRewrite) { r.unrun = true }), winner("right", "B", 0.3)},
			want:     map[string]string{"unrun": "not-exercised", "right": "kept"},
			trials:   1,
		},
		"a rewrite that another in its pool forestalls is not kept": {
			rewrites: []plantedRewrite{winner("one", "A", 0.04), with(winner("other", "A", 0.04), func(r *plantedRewrite) { r.rival = "one" }), winner("two", "A", 0.03)},
			want:     map[string]string{"one": "kept", "two": "kept"},
			trials:   1,
		},
		"a pool that loses is split": {
			rewrites: []plantedRewrite{winner("one", "A", 0.04), {name: "loser", shares: by{"A": 0.03}, factors: by{"A": 1.2}}},
			want:     map[string]string{"one": "kept", "loser": "slower"},
			trials:   3,
		},
		"a failing test condemns only its cause": {
			rewrites: []plantedRewrite{with(winner("wrong", "A", 0.4), breaking), winner("right", "B", 0.3)},
			want:     map[string]string{"wrong": "test", "right": "kept"},
			trials:   1,
		},
		"a gain does not excuse a loss": {
			rewrites: []plantedRewrite{{name: "mixed", shares: by{"A": 0.5, "B": 0}, factors: by{"A": 0.5, "B": 1.2}}},
			want:     map[string]string{"mixed": "slower"},
			trials:   1,
		},
		"a loss that the profile did not predict is traced to its cause": {
			rewrites: []plantedRewrite{{name: "hidden", shares: by{"A": 0.4}, factors: by{"A": 0.6, "E": 1.3}}, winner("right", "B", 0.3)},
			want:     map[string]string{"hidden": "slower", "right": "kept"},
			trials:   3,
		},
		"small wins are tried together": {
			rewrites: []plantedRewrite{winner("one", "A", 0.03), winner("two", "A", 0.04), with(winner("wrong", "A", 0.02), breaking), winner("tiny", "B", 0.015)},
			want:     map[string]string{"one": "kept", "two": "kept", "wrong": "test", "tiny": "too-small"},
			trials:   1,
		},
		"a gain that noise hides gets a closer look": {
			rewrites: []plantedRewrite{{name: "faint", shares: by{"A": 0.2}, factors: by{"A": 0.96}}},
			want:     map[string]string{"faint": "kept"},
			trials:   1,
		},
		"a gain that any edit might bring is not kept": {
			rewrites: []plantedRewrite{{name: "slight", shares: by{"A": 0.2}, factors: by{"A": 0.97}}},
			want:     map[string]string{"slight": "small-gain"},
			trials:   1,
		},
		"a win can uncover another": {
			rewrites: []plantedRewrite{winner("first", "A", 0.9), with(winner("second", "A", 0.4), func(r *plantedRewrite) { r.after = "first" })},
			want:     map[string]string{"first": "kept", "second": "kept"},
			trials:   2,
		},
		"luck is not confirmed": {
			rewrites: []plantedRewrite{with(winner("lucky", "A", 0.1), func(r *plantedRewrite) { r.lucky = true }), winner("right", "B", 0.3)},
			want:     map[string]string{"lucky": "unconfirmed", "right": "kept"},
			trials:   1,
		},
		"fewer allocations are not enough": {rewrites: allocsOnly, want: map[string]string{"lean": "fewer-allocations"}, trials: 1},
		"unless that is asked for":         {rewrites: allocsOnly, keepAllocs: true, want: map[string]string{"lean": "kept"}, trials: 1},
		"the last trial takes all that is left, and ends the search": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), winner("two", "A", 0.2), with(winner("next", "A", 0.2), func(r *plantedRewrite) { r.after = "one" })},
			late:     true,
			want:     map[string]string{"one": "kept", "two": "kept", "next": "untried"},
			trials:   1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim, result := simulate(t, c.rewrites...)
			if result.Criteria.KeepAllocs = c.keepAllocs; c.late {
				result.Deadline, result.Budget.Default = time.Now(), false
			}
			if err := errors.Join(result.Try(t.Context(), sim), result.Confirm(t.Context())); err != nil {
				t.Fatal(err)
			}
			if got := fates(t, result); !maps.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if sim.trials != c.trials {
				t.Errorf("made %d trials, want %d", sim.trials, c.trials)
			}
		})
	}
}

func TestAnAttemptIsKeptOnlyOnItsOwnProof(t *testing.T) {
	sim, s := simulate(t, winner("first", "A", 0.3), plantedRewrite{name: "idle"},
		with(winner("unrun", "A", 0.5), func(r *plantedRewrite) { r.unrun = true }), winner("second", "A", 0.5))
	proposals, _ := sim.Propose(t.Context(), s.Patch)
	for _, p := range proposals {
		if err := s.Judge(t.Context(), p); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Confirm(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"first": "kept", "idle": "no-gain", "unrun": "not-run", "second": "kept"}
	if got := fates(t, s); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.Proof.Measured[0].Time.Percent; math.Abs(got+65) > 1e-9 {
		t.Errorf("the whole patch changes the time by %v%%, want -65%% against the original", got)
	}
}

func TestASuggestionIsKeptOnlyIfAccepted(t *testing.T) {
	differing := func(r *plantedRewrite) { r.differs = true }
	sim, s := simulate(t, winner("offered", "A", 0.5), winner("accepted", "B", 0.3), winner("cold", "A", 0.01),
		with(winner("wrong", "A", 0.4), differing), with(winner("accepted but wrong", "C", 0.4), differing), plantedRewrite{name: "idle", shares: by{"A": 0.2}})
	proposals, _ := sim.Propose(t.Context(), s.Patch)
	if err := errors.Join(s.Suggest(t.Context(), proposals, []string{"accepted", "accepted but wrong"}), s.Confirm(t.Context())); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"offered": "suggested", "accepted": "kept", "wrong": "result", "accepted but wrong": "result", "idle": "no-gain"}
	if got := fates(t, s); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, o := range s.Outcomes {
		if o.Status == Suggested && !slices.Equal(o.Step.Files(), []string{o.File}) {
			t.Errorf("the suggestion's own patch changes %v", o.Step.Files())
		}
	}
}
