package search

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/workload"
)

// A candidate is a proposal, with what the search has learnt of it.
type candidate struct {
	*propose.Proposal
	outcomes []*Outcome // one for each edit

	// It was last applied to the patch before, which gave after and changed these lines of the user's files.
	before, after patch.Patch
	lines         []patch.Span

	// undecided is set if it was not shown to be faster, slower or wrong. It may
	// yet win with others, or when its share has grown.
	undecided bool
	pooled    bool // it has had its turn with the other small ones
}

const (
	// provableShare is the least that is worth a trial of its own. Gains below
	// it are lost in the noise, so smaller candidates are tried together.
	provableShare = 0.05
	// measurableShare is the least that is worth a trial at all.
	measurableShare = 0.025
)

func newCandidate(p *propose.Proposal) *candidate {
	c := &candidate{Proposal: p}
	for _, e := range p.Edits {
		c.outcomes = append(c.outcomes, &Outcome{Edit: e, Status: Rejected, Cause: Untried})
	}
	return c
}

func (c *candidate) share() float64 { return propose.Largest(c.Shares) }
func (c *candidate) kept() bool     { return c.outcomes[0].Status == Kept }
func (c *candidate) untried() bool  { return c.outcomes[0].Cause == Untried }

func (c *candidate) reaches(k workload.Case) bool {
	_, ok := c.Shares[k]
	return ok
}

// reject records a rejection that needed no measurement. The check may be nil.
func (c *candidate) reject(cause Cause, against *check.Result) {
	c.undecided = false
	for _, o := range c.outcomes {
		o.Status, o.Cause, o.Check, o.Measured, o.Together = Rejected, cause, against, nil, 0
	}
}

// A pool is candidates that are measured as one. Most pools have a single member.
type pool []*candidate

func (p pool) String() string {
	first := p[0].Edits[0]
	name := fmt.Sprintf("%s at %s:%d", first.Rule, filepath.Base(first.File), first.Line)
	if more := p.edits() - 1; more > 0 {
		name += fmt.Sprintf(" and %d more", more)
	}
	return name
}

func (p pool) edits() (n int) {
	for _, c := range p {
		n += len(c.Edits)
	}
	return n
}

func (p pool) shares() map[workload.Case]float64 {
	shares := map[workload.Case]float64{}
	for _, c := range p {
		for k, share := range c.Shares {
			shares[k] = min(1, shares[k]+share)
		}
	}
	return shares
}

func (p pool) reaches(k workload.Case) bool {
	return slices.ContainsFunc(p, func(c *candidate) bool { return c.reaches(k) })
}

// tolerance returns what the members' assumptions excuse. Many are that no caller
// changes or keeps what it is given, so any of them allows results to share memory.
func (p pool) tolerance() (t differential.Tolerance) {
	for _, c := range p {
		t.Sharing, t.RestrictedInputs = t.Sharing || c.Edits[0].Assumption != "", t.RestrictedInputs || c.Edits[0].RestrictsInput
	}
	return t
}

// record gives every member the result of a measurement.
func (p pool) record(cause Cause, result check.Result, measured []speed.Measurement) {
	status := Rejected
	if cause == Checked && result.Status == check.Passed {
		status = Kept
	}
	for _, c := range p {
		c.undecided = cause == Checked && status == Rejected &&
			slices.Contains([]check.Cause{speed.NoGain, speed.SmallGain, speed.FewerAllocations, speed.Inconclusive}, result.Cause)
		for _, o := range c.outcomes {
			o.Status, o.Cause, o.Check, o.Measured, o.Together = status, cause, &result, measured, p.edits()-1
		}
	}
}

// trialCases returns the cases on which a pool is tried: those with the most to
// gain, and those that run its code with the least, which are likeliest to lose.
// The rest are measured in the proof.
func (p pool) trialCases() []workload.Case {
	const hottest, coldest = 2, 2
	shares := p.shares()
	all := slices.SortedFunc(maps.Keys(shares), func(a, b workload.Case) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
	})
	if len(all) > hottest+coldest {
		return slices.Delete(all, hottest, len(all)-coldest)
	}
	return all
}

// own returns those of the measurements that are of the pool's trial cases.
func (p pool) own(measured []speed.Measurement) []speed.Measurement {
	cases := p.trialCases()
	return slices.DeleteFunc(slices.Clone(measured), func(m speed.Measurement) bool { return !slices.Contains(cases, m.Case()) })
}

// independent reports whether two pools can share a build and still be judged
// apart, because neither runs in the other's trial cases.
func (p pool) independent(other pool) bool {
	return !slices.ContainsFunc(p.trialCases(), other.reaches) && !slices.ContainsFunc(other.trialCases(), p.reaches)
}

// nextBatch takes the first pool and some later ones that are independent.
func nextBatch(queue []pool) (batch, rest []pool) {
	const maxBatch = 12 // so that ten benchmarks need one build
	for _, p := range queue {
		if len(batch) < maxBatch && !slices.ContainsFunc(batch, func(member pool) bool { return !member.independent(p) }) {
			batch = append(batch, p)
		} else {
			rest = append(rest, p)
		}
	}
	return batch, rest
}

func countBatches(queue []pool) (n int) {
	for ; len(queue) > 0; n++ {
		_, queue = nextBatch(queue)
	}
	return n
}

// poolsOf joins the candidates that speed up the same case.
func poolsOf(small pool) []pool {
	var pools []pool
	for len(small) > 0 {
		// The case with the most to gain chooses the members.
		best := small.trialCases()[0]
		var members, rest pool
		for _, c := range small {
			if c.Shares[best] >= attribute.MinShare {
				members = append(members, c)
			} else {
				rest = append(rest, c)
			}
		}
		if len(members) == 0 {
			break
		}
		pools, small = append(pools, members), rest
	}
	return pools
}
