package fix

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/stats"
)

// A plantedRewrite is a rewrite whose effects a test decides.
type plantedRewrite struct {
	name    string
	shares  map[string]float64 // by benchmark
	factors map[string]float64 // of each benchmark's time
	breaks  bool               // it fails the tests
	after   string             // it matches only once this one is applied
	lucky   bool               // it looks faster in its trial alone
	allocs  bool               // it halves the allocations
}

// A fakeLab resolves changes of 5% or more, without noise. A patch is a set of
// empty files, one for each rewrite in it.
type fakeLab struct {
	dir      string
	rewrites []plantedRewrite
	trials   int
	close    bool // it has been asked to look closely, and resolves any change
}

func (l *fakeLab) applied(p rewrite.Patch) (in []plantedRewrite) {
	for _, r := range l.rewrites {
		if slices.ContainsFunc(p.Files(), func(file string) bool { return strings.HasSuffix(file, r.name) }) {
			in = append(in, r)
		}
	}
	return in
}

func (l *fakeLab) profile(_ context.Context, p rewrite.Patch) (matches []hotMatch, err error) {
	has := func(name string) bool {
		return slices.ContainsFunc(l.applied(p), func(r plantedRewrite) bool { return r.name == name })
	}
	for _, r := range l.rewrites {
		if !has(r.name) && (r.after == "" || has(r.after)) {
			m := hotMatch{Match: rewrite.Match{Rule: r.name, File: "f.go"}, shares: map[workload]float64{}}
			for name, share := range r.shares {
				m.shares[workload{name: name}] = share
			}
			matches = append(matches, m)
		}
	}
	return matches, nil
}

func (l *fakeLab) apply(_ context.Context, p rewrite.Patch, sites []site) (rewrite.Patch, error) {
	var diff strings.Builder
	for _, r := range l.applied(p) {
		sites = append(slices.Clip(sites), site{rule: r.name})
	}
	for _, s := range sites {
		fmt.Fprintf(&diff, "--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n+x\n", s.rule)
	}
	if len(sites) == 0 {
		return p, nil
	}
	return rewrite.ParseDiff(strings.NewReader(diff.String()), l.dir)
}

func (l *fakeLab) check(_ context.Context, p rewrite.Patch) error {
	if slices.ContainsFunc(l.applied(p), func(r plantedRewrite) bool { return r.breaks }) {
		return rejection("TestX fails")
	}
	return nil
}

func (l *fakeLab) measure(_ context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error) {
	l.trials++
	return l.compare(base, head, on, false), nil
}

func (l *fakeLab) measureClosely(_ context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error) {
	l.close = true
	return l.compare(base, head, on, false), nil
}

func (*fakeLab) closeLook(int) time.Duration { return 0 }

func (l *fakeLab) measureAfresh(_ context.Context, p rewrite.Patch, _ []workload) ([]Measurement, error) {
	return l.compare(rewrite.Patch{}, p, []workload{{name: "A"}, {name: "B"}, {name: "C"}, {name: "E"}}, true), nil
}

func (l *fakeLab) compare(base, head rewrite.Patch, on []workload, final bool) (measured []Measurement) {
	cost := func(p rewrite.Patch, name string) (time, allocs float64) {
		time, allocs = 1, 8
		for _, r := range l.applied(p) {
			if factor, ok := r.factors[name]; ok && (!r.lucky || !final) {
				time *= factor
			}
			if r.allocs && r.shares[name] > 0 {
				allocs /= 2
			}
		}
		return time, allocs
	}
	for _, w := range on {
		before, allocsBefore := cost(base, w.name)
		after, allocsAfter := cost(head, w.name)
		change := stats.Exact(before, after, stats.LowerIsBetter)
		if !l.close && change.Percent != 0 && math.Abs(change.Percent) < 5 {
			change.Verdict = stats.Inconclusive
		}
		measured = append(measured, Measurement{
			Name: w.name, Time: change, Effect: effect(change),
			Allocations: &Allocations{allocsBefore, allocsAfter, stats.Exact(allocsBefore, allocsAfter, stats.LowerIsBetter)},
		})
	}
	return measured
}

func (*fakeLab) reserve(time.Duration) time.Duration { return 0 }

func TestSearch(t *testing.T) {
	type by = map[string]float64
	winner := func(name, benchmark string, share float64) plantedRewrite {
		return plantedRewrite{name: name, shares: by{benchmark: share}, factors: by{benchmark: 1 - share}}
	}
	with := func(r plantedRewrite, change func(*plantedRewrite)) plantedRewrite {
		change(&r)
		return r
	}
	breaking := func(r *plantedRewrite) { r.breaks = true }
	allocsOnly := []plantedRewrite{{name: "lean", shares: by{"A": 0.2}, allocs: true}}

	for name, c := range map[string]struct {
		rewrites   []plantedRewrite
		keepAllocs bool
		late       bool              // the deadline has passed
		want       map[string]string // by rule: "kept", or part of the reason why not
		trials     int
	}{
		"independent rewrites share a trial": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), winner("two", "B", 0.3), {name: "idle", shares: by{"C": 0.3}}},
			want:     map[string]string{"one": "kept", "two": "kept", "idle": "no gain"},
			trials:   1,
		},
		"an idle rewrite does not ride on another's gain": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), {name: "idle", shares: by{"A": 0.2}}},
			want:     map[string]string{"one": "kept", "idle": "no gain"},
			trials:   2,
		},
		"a cold match is not tried": {
			rewrites: []plantedRewrite{winner("cold", "A", 0.005)},
			want:     map[string]string{},
		},
		"a failing test condemns only its cause": {
			rewrites: []plantedRewrite{with(winner("wrong", "A", 0.4), breaking), winner("right", "B", 0.3)},
			want:     map[string]string{"wrong": "TestX fails", "right": "kept"},
			trials:   1,
		},
		"a gain does not excuse a loss": {
			rewrites: []plantedRewrite{{name: "mixed", shares: by{"A": 0.5, "B": 0}, factors: by{"A": 0.5, "B": 1.2}}},
			want:     map[string]string{"mixed": "makes B 20.0% slower"},
			trials:   1,
		},
		"a loss that the profile did not predict is traced to its cause": {
			rewrites: []plantedRewrite{{name: "hidden", shares: by{"A": 0.4}, factors: by{"A": 0.6, "E": 1.3}}, winner("right", "B", 0.3)},
			want:     map[string]string{"hidden": "makes E 30.0% slower", "right": "kept"},
			trials:   4,
		},
		"small wins are tried together": {
			rewrites: []plantedRewrite{winner("one", "A", 0.03), winner("two", "A", 0.04), with(winner("wrong", "A", 0.02), breaking), winner("tiny", "B", 0.015)},
			want:     map[string]string{"one": "kept", "two": "kept", "wrong": "TestX fails", "tiny": "too little to measure"},
			trials:   1,
		},
		"a gain that noise hides gets a closer look": {
			rewrites: []plantedRewrite{{name: "faint", shares: by{"A": 0.2}, factors: by{"A": 0.96}}},
			want:     map[string]string{"faint": "kept"},
			trials:   1,
		},
		"a win can uncover another": {
			rewrites: []plantedRewrite{winner("first", "A", 0.9), with(winner("second", "A", 0.4), func(r *plantedRewrite) { r.after = "first" })},
			want:     map[string]string{"first": "kept", "second": "kept"},
			trials:   2,
		},
		"luck is not confirmed": {
			rewrites: []plantedRewrite{with(winner("lucky", "A", 0.1), func(r *plantedRewrite) { r.lucky = true }), winner("right", "B", 0.3)},
			want:     map[string]string{"lucky": "did not confirm", "right": "kept"},
			trials:   1,
		},
		"fewer allocations are not enough": {rewrites: allocsOnly, want: map[string]string{"lean": "--keep-allocs"}, trials: 1},
		"unless that is asked for":         {rewrites: allocsOnly, keepAllocs: true, want: map[string]string{"lean": "kept"}, trials: 1},
		"the budget ends the search": {
			rewrites: []plantedRewrite{winner("one", "A", 0.3), winner("two", "A", 0.2)},
			late:     true,
			want:     map[string]string{"one": "kept", "two": "budget"},
			trials:   1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			lab := &fakeLab{dir: t.TempDir(), rewrites: c.rewrites}
			s := &search{lab: lab, progress: silence{}, keepAllocs: c.keepAllocs, met: map[site]*candidate{}}
			if !c.late {
				s.deadline = time.Now().Add(time.Hour)
			}
			if err := s.run(t.Context()); err != nil {
				t.Fatal(err)
			}
			if _, err := s.confirm(t.Context()); err != nil {
				t.Fatal(err)
			}
			got := map[string]string{}
			for _, f := range s.fixes {
				got[f.Rule] += string(f.Status) + ": " + f.Reason
				inPatch := slices.ContainsFunc(lab.applied(s.current), func(r plantedRewrite) bool { return r.name == f.Rule })
				if inPatch != (f.Status == Kept) {
					t.Errorf("%s is %s, and its presence in the patch is %v", f.Rule, f.Status, inPatch)
				}
			}
			if !maps.EqualFunc(got, c.want, strings.Contains) || len(s.fixes) != len(c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if lab.trials != c.trials {
				t.Errorf("made %d trials, want %d", lab.trials, c.trials)
			}
		})
	}
}
