package fix

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/rewrite"
)

// A workload is something that is timed: one benchmark, or the program.
type workload struct {
	pkg, name string
}

// A site names a match in a way that survives edits to other lines.
type site struct {
	rule, file, function, source string
}

func siteOf(m rewrite.Match) site { return site{m.Rule, m.File, m.Function, m.Source} }

func (s site) holds(m rewrite.Match) bool { return siteOf(m) == s }

// A hotMatch is a match that has a rewrite, with the share of each workload's time
// that it addresses. Every workload that enters the code it edits has an entry.
type hotMatch struct {
	rewrite.Match
	shares map[workload]float64
}

// A candidate is what one trial judges: one rule's costly matches in one
// function. They stand or fall together, as a person would change them.
type candidate struct {
	sites   []site
	fixes   []*Fix // one for each site
	shares  map[workload]float64
	members []*candidate // of a joint candidate

	// unproven is set if the candidate passed its checks and was not shown to be
	// faster or slower. It may yet win with others, or when its share has grown.
	unproven bool
	pooled   bool // it has had its turn with the other small ones
}

const (
	// provableShare is the least that is worth a trial of its own. Gains below
	// it are lost in the noise, so smaller candidates are tried together.
	provableShare = 0.05
	// measurableShare is the least that is worth a trial at all.
	measurableShare = 0.025
)

// candidatesOf groups the costly matches, and sorts the groups costliest first.
// current is the patch under which they were found.
func candidatesOf(matches []hotMatch, current rewrite.Patch) []*candidate {
	var list []*candidate
	groups := make(map[site]*candidate)
	for _, m := range matches {
		share := largest(m.shares)
		if share < rewrite.MinShare {
			continue
		}
		key := site{rule: m.Rule, file: m.File, function: m.Function}
		c := groups[key]
		if c == nil {
			c = &candidate{shares: make(map[workload]float64)}
			groups[key], list = c, append(list, c)
		}
		for w, share := range m.shares {
			c.shares[w] = min(1, c.shares[w]+share)
		}
		if !slices.Contains(c.sites, siteOf(m.Match)) {
			c.sites = append(c.sites, siteOf(m.Match))
			c.fixes = append(c.fixes, &Fix{
				Rule: m.Rule, File: m.File, Line: current.OriginalLine(m.File, m.Line), Function: m.Function,
				Change: m.Advice, Share: share, lines: originalSpans(m.Cost, current),
			})
		}
	}
	slices.SortStableFunc(list, func(a, b *candidate) int { return cmp.Compare(b.share(), a.share()) })
	return list
}

func originalSpans(spans []rewrite.Span, p rewrite.Patch) []rewrite.Span {
	var original []rewrite.Span
	for _, s := range spans {
		original = append(original, rewrite.Span{File: s.File, First: p.OriginalLine(s.File, s.First), Last: p.OriginalLine(s.File, s.Last)})
	}
	return original
}

func largest(shares map[workload]float64) float64 {
	var most float64
	for _, share := range shares {
		most = max(most, share)
	}
	return most
}

func (c *candidate) share() float64 { return largest(c.shares) }

// parts returns the members of a joint candidate, or else c itself.
func (c *candidate) parts() []*candidate {
	if c.members != nil {
		return c.members
	}
	return []*candidate{c}
}

func (c *candidate) String() string {
	first := c.fixes[0]
	name := fmt.Sprintf("%s at %s:%d", first.Rule, filepath.Base(first.File), first.Line)
	if more := len(c.fixes) - 1; more > 0 {
		name += fmt.Sprintf(" and %d more", more)
	}
	return name
}

func (c *candidate) untried() bool { return c.fixes[0].Reason == reasonUntried }

func (c *candidate) reject(reason string) { c.record(verdict{reason: reason}, nil) }

func (c *candidate) record(v verdict, measured []Measurement) {
	c.unproven = v.unproven
	for _, member := range c.members {
		member.unproven = v.unproven
	}
	for _, f := range c.fixes {
		f.record(v, measured)
		if len(measured) > 0 {
			f.Together = len(c.fixes) - 1
		}
	}
}

func (c *candidate) reaches(w workload) bool {
	_, ok := c.shares[w]
	return ok
}

// witnesses returns the workloads on which c is tried: those with the most to
// gain, and those that run its code with the least, which are likeliest to lose.
// The rest are measured when the whole patch is confirmed.
func (c *candidate) witnesses() []workload {
	const hottest, coldest = 2, 2
	all := slices.SortedFunc(maps.Keys(c.shares), func(a, b workload) int {
		return cmp.Or(cmp.Compare(c.shares[b], c.shares[a]), cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.name, b.name))
	})
	if len(all) > hottest+coldest {
		return slices.Delete(all, hottest, len(all)-coldest)
	}
	return all
}

// witnessed returns those of the measurements that are of c's witnesses.
func (c *candidate) witnessed(measured []Measurement) []Measurement {
	witnesses := c.witnesses()
	return slices.DeleteFunc(slices.Clone(measured), func(m Measurement) bool { return !slices.Contains(witnesses, m.workload()) })
}

// independent reports whether two candidates can share a build and still be
// judged apart, because neither runs in the other's witnesses.
func (c *candidate) independent(other *candidate) bool {
	return !slices.ContainsFunc(c.witnesses(), other.reaches) && !slices.ContainsFunc(other.witnesses(), c.reaches)
}

// nextBatch takes the first candidate and some later ones that are independent.
func nextBatch(queue []*candidate) (batch, rest []*candidate) {
	const maxBatch = 6
	for _, c := range queue {
		if len(batch) < maxBatch && !slices.ContainsFunc(batch, func(member *candidate) bool { return !member.independent(c) }) {
			batch = append(batch, c)
		} else {
			rest = append(rest, c)
		}
	}
	return batch, rest
}

// pools joins the candidates that speed up the same workload.
func pools(small []*candidate) []*candidate {
	var joint []*candidate
	for len(small) > 0 {
		// The workload with the most to gain chooses the members.
		best := join(small).witnesses()[0]
		var members, rest []*candidate
		for _, c := range small {
			if c.shares[best] >= rewrite.MinShare {
				members = append(members, c)
			} else {
				rest = append(rest, c)
			}
		}
		if len(members) == 0 {
			break
		}
		joint, small = append(joint, join(members)), rest
	}
	return joint
}

func join(members []*candidate) *candidate {
	joint := &candidate{shares: make(map[workload]float64), members: members}
	for _, c := range members {
		joint.sites, joint.fixes = append(joint.sites, c.sites...), append(joint.fixes, c.fixes...)
		for w, share := range c.shares {
			joint.shares[w] = min(1, joint.shares[w]+share)
		}
	}
	return joint
}
