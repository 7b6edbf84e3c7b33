package fix

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/unit"
)

// A laboratory does the slow work that a search decides on.
type laboratory interface {
	// profile returns the rewrites that match the code as p leaves it, with their cost.
	profile(ctx context.Context, p rewrite.Patch) ([]hotMatch, error)
	// apply adds the rewrites at the sites to p.
	apply(ctx context.Context, p rewrite.Patch, sites []site) (rewrite.Patch, error)
	// check sees that p builds, and behaves as the original does.
	check(ctx context.Context, p rewrite.Patch) error
	// measure compares two patches on some workloads.
	measure(ctx context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error)
	// measureClosely is measure with several times the budget.
	measureClosely(ctx context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error)
	// measureAfresh compares p with the original on every workload, in new builds.
	// Most of the effort goes to those that are expected to gain.
	measureAfresh(ctx context.Context, p rewrite.Patch, expected []workload) ([]Measurement, error)
	// closeLook estimates how long measureClosely takes on n workloads.
	closeLook(n int) time.Duration
	// reserve estimates how long it takes to finish once the trials end.
	reserve(trial time.Duration) time.Duration
}

// A rejection is an error that condemns a change, and lets the job go on.
type rejection string

func (r rejection) Error() string { return string(r) }

// How a rejection begins if the code did not get as far as running.
const (
	reasonUnbuilt      = "it does not compile: "
	reasonTestsUnbuilt = "go test cannot build or vet it: "
)

func (r rejection) unbuilt() bool {
	return strings.HasPrefix(string(r), reasonUnbuilt) || strings.HasPrefix(string(r), reasonTestsUnbuilt)
}

// A search looks for the set of rewrites that is proved fastest.
type search struct {
	lab        laboratory
	progress   Progress
	deadline   time.Time
	keepAllocs bool

	current rewrite.Patch
	kept    []*candidate        // in the order that they were applied
	met     map[site]*candidate // the latest candidate for each site
	fixes   []*Fix              // all that were considered

	trials    int           // the first is made whatever the time
	trialTime time.Duration // on average
	outOfTime bool
}

// run tries candidates, round by round, until a round keeps none.
func (s *search) run(ctx context.Context) error {
	for {
		matches, err := s.lab.profile(ctx, s.current)
		if err != nil {
			return err
		}
		before := len(s.kept)
		if err := s.round(ctx, candidatesOf(matches, s.current)); err != nil {
			return err
		}
		if s.outOfTime {
			return nil
		}
		if len(s.kept) == before {
			// What still waits for a trial has gone, or has stopped being costly.
			s.fixes = slices.DeleteFunc(s.fixes, func(f *Fix) bool { return f.Reason == reasonUntried })
			return nil
		}
	}
}

// round tries each candidate that is large enough alone, and then the rest together.
func (s *search) round(ctx context.Context, candidates []*candidate) error {
	var queue, small []*candidate
	for _, c := range candidates {
		previous := s.met[c.sites[0]]
		switch {
		case previous != nil && previous.unproven && c.share() < 2*previous.share():
			small = append(small, previous)
			continue
		case previous != nil && !previous.unproven && !previous.untried():
			continue
		case c.share() < provableShare:
			small = append(small, c)
		default:
			queue = append(queue, c)
		}
		s.meet(c)
	}
	for len(queue) > 0 {
		var batch []*candidate
		batch, queue = nextBatch(queue)
		if err := s.try(ctx, batch); err != nil {
			return err
		}
		for _, c := range batch {
			if c.unproven {
				small = append(small, c)
			}
			// A large gain changes every other share in the workloads it touches.
			if c.fixes[0].upheaval() && slices.ContainsFunc(slices.Concat(queue, small), func(next *candidate) bool { return !c.independent(next) }) {
				return nil
			}
		}
	}
	for _, pool := range pools(small) {
		switch {
		case len(pool.members) == 1 && pool.members[0].unproven, !slices.ContainsFunc(pool.members, func(c *candidate) bool { return !c.pooled }):
			continue // the same trial has been made
		case pool.share() < measurableShare:
			pool.record(verdict{unproven: true, reason: "it addresses only " + unit.Percent(pool.share()) + " of the time, too little to measure"}, nil)
		default:
			queue = append(queue, pool)
		}
		for _, c := range pool.members {
			c.pooled = true
		}
	}
	for len(queue) > 0 {
		var batch []*candidate
		batch, queue = nextBatch(queue)
		if err := s.try(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// meet lists a candidate, in place of any earlier one for its sites.
func (s *search) meet(c *candidate) {
	for i, site := range c.sites {
		if previous := s.met[site]; previous != nil {
			stale := previous.fixes[slices.Index(previous.sites, site)]
			s.fixes = slices.DeleteFunc(s.fixes, func(f *Fix) bool { return f == stale && f.Status != Kept })
		}
		s.met[site], s.fixes = c, append(s.fixes, c.fixes[i])
	}
	c.reject(reasonUntried)
}
