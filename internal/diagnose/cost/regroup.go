package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
)

// pastHelpers returns the accounts, with the computation of each one-line function
// moved to its callers. Such a line cannot be made faster, only called less.
func (d *diagnoser) pastHelpers(accounts []*attribute.Account) []*attribute.Account {
	var moved []*attribute.Account
	for _, a := range accounts {
		if a.Operation != finding.Compute || len(a.Callers) == 0 || !d.inOneLiner(a.Place) {
			moved = append(moved, a)
			continue
		}
		moved = append(moved, divide(a, a.Callers)...)
	}
	return moved
}

// inOneLiner reports whether a line is in a declared function that is one return statement.
func (d *diagnoser) inOneLiner(at attribute.Place) bool {
	fn := d.outline(at.File).DeclarationAt(at.Line)
	if fn == nil || fn.Body == nil || len(fn.Body.List) != 1 || hasClosure(at.Function) {
		return false
	}
	first, last := d.outline(at.File).Span(fn.Body.List[0])
	at.Line = first
	return first == last && strings.Contains(d.Text(at), "return ")
}

// divide shares out an account's time among other lines, by their weights.
func divide(a *attribute.Account, among attribute.Tally[attribute.Place]) []*attribute.Account {
	var parts []*attribute.Account
	for _, at := range among.Ranked() {
		part, share := *a, among[at]/among.Sum()
		part.Figures = attribute.Figures{Samples: a.Samples * share, CPU: a.CPU * share, GC: a.GC * share, Scheduling: a.Scheduling * share}
		for name, time := range a.ByBenchmark {
			part.ByBenchmark.Add(name, time*share)
		}
		// What was true of the line that it came from is not of this one.
		if part.Place = at; at != a.Place {
			part.Callee, part.Callers, part.Helpers, part.Hosts = "", nil, nil, attribute.Tally[attribute.Place]{at: part.CPU}
		}
		parts = append(parts, &part)
	}
	return parts
}

// flatShare is the most that the findings explain of a flat profile.
const flatShare = 0.5

// byFunction adds to the causes of a flat profile. It sums those that are too small
// to report by the function that they are compiled into, whatever their kind.
func (d *diagnoser) byFunction(reported, small []*cause) []*cause {
	var explained float64
	for _, c := range reported {
		explained += c.Time()
	}
	if total := &d.ledger.Total; explained > flatShare*total.CPU || total.Samples < enoughSamples {
		return reported
	}
	for _, c := range small {
		for _, a := range c.accounts {
			if a.Foreign || a.Time() == 0 {
				continue
			}
			for _, part := range divide(a, a.Hosts) {
				i := slices.IndexFunc(reported, func(c *cause) bool {
					return c.kind == finding.Compute && c.lead().Callee == "" && c.lead().Function == part.Function
				})
				if i < 0 {
					i, reported = len(reported), append(reported, &cause{kind: finding.Compute})
				}
				part.Callee = ""
				reported[i].add(part)
				reported[i].mixed.Add(c.kind, part.Time())
			}
		}
	}
	return slices.DeleteFunc(reported, func(c *cause) bool {
		if c.mixed == nil {
			return false
		}
		d.settle(c)
		if c.share < leastShare && !d.matters(c) {
			return true
		}
		for kind, time := range c.mixed {
			d.unreported.Add(family(kind), -time)
		}
		if kind := c.mixed.Top(); c.mixed[kind] > c.Time()/2 {
			c.kind = kind
		}
		return false
	})
}

// onePerLine folds each cause into a costlier one that is shown at the same line.
// Memory that stays is another problem than time, and keeps its own finding.
func (d *diagnoser) onePerLine(causes []*cause) []*cause {
	// Plain computation says least, so it has to cost twice as much to be the one shown.
	weight := func(c *cause) float64 {
		if c.kind == finding.Compute {
			return c.share / 2
		}
		return c.share
	}
	queue := slices.Clone(causes)
	slices.SortStableFunc(queue, func(a, b *cause) int { return cmp.Compare(weight(b), weight(a)) })
	shown := map[attribute.Place]*cause{}
	causes = nil
	for i := 0; i < len(queue); i++ {
		c := queue[i]
		at := c.lead().Place
		first := shown[at]
		if c.kind == finding.RetainedMemory || first == nil {
			if causes = append(causes, c); c.kind != finding.RetainedMemory {
				shown[at] = c
			}
			continue
		}
		// Its other lines may still be worth a finding.
		here, elsewhere := &cause{kind: c.kind}, &cause{kind: c.kind, mixed: c.mixed}
		for _, a := range c.accounts {
			if a.Place == at {
				here.add(a)
				first.add(a)
			} else {
				elsewhere.add(a)
			}
		}
		first.also, first.share = append(first.also, here), d.share(first)
		if len(elsewhere.accounts) == 0 {
			continue
		}
		if d.settle(elsewhere); d.matters(elsewhere) {
			queue = append(queue, elsewhere)
		} else {
			d.unreported.Add(family(c.kind), elsewhere.Time())
		}
	}
	return causes
}
