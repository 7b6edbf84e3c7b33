package cost

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
)

// A part is some of an account's time, placed in the function that it is counted under.
type part struct {
	at      attribute.Place // the account's own line, or a call that leads to it
	account *attribute.Account
	helper  string // the user's function that is called at that line, if it leads there
	callers []attribute.Call
	time    float64
}

// standsAlone is the share from which a helper is worth a finding of its own.
const standsAlone = 0.10

// negligibleShare is well below any share that is reported, so that rounding decides nothing.
const negligibleShare = leastFlatShare / 2

// byFunction makes a cause of each function's computation, with its inlined
// callees and one-line helpers, and whatever else in it is too small for a cause of
// its own. In a flat profile only such sums are large enough to act on.
func (d *diagnoser) byFunction(accounts []*attribute.Account) (causes []*cause) {
	alone := d.helpersThatStandAlone(accounts)
	bounds := d.shareBounds(accounts, alone)
	byName := map[string]*cause{}
	for _, a := range accounts {
		// A large profile has nearly as many parts as samples, and few are worth making.
		var shares attribute.Tally[attribute.Callers]
		for callers, share := range a.AllCallers {
			if bounds[d.hoist(a, callers, alone).at.Function] >= negligibleShare {
				shares.Add(callers, share)
			}
		}
		for _, callers := range shares.Ranked() {
			p := d.hoist(a, callers, alone)
			p.time = a.Time() * shares[callers]
			c := byName[p.at.Function]
			if c == nil {
				c = &cause{kind: finding.Compute}
				byName[p.at.Function], causes = c, append(causes, c)
			}
			c.parts = append(c.parts, p)
			c.Add(a.Times(shares[callers]))
		}
	}
	return slices.DeleteFunc(causes, func(c *cause) bool {
		d.orderParts(c)
		var computing float64
		for _, p := range c.parts {
			if d.kindOf(p.account) == finding.Compute {
				computing += p.time
			}
		}
		return computing < c.Time()/2 // the odds and ends of other kinds have no one remedy
	})
}

// shareBounds returns the most that each function's cause can weigh, in the whole
// recording or in any benchmark.
func (d *diagnoser) shareBounds(accounts []*attribute.Account, alone map[string]bool) (bounds attribute.Tally[string]) {
	for _, a := range accounts {
		most := ratio(a.Time(), d.ledger.Total.CPU)
		for name, time := range a.ByBenchmark {
			most = max(most, ratio(time, d.ledger.Total.ByBenchmark[name]))
		}
		for callers, share := range a.AllCallers {
			bounds.Add(d.hoist(a, callers, alone).at.Function, most*share)
		}
	}
	return bounds
}

// hoist follows the calls that led to an account, past every helper.
func (d *diagnoser) hoist(a *attribute.Account, callers attribute.Callers, alone map[string]bool) part {
	p := part{at: a.Place, account: a, callers: callers.List()}
	for len(p.callers) > 0 && !alone[p.at.Function] {
		if !p.callers[0].Inlined && !d.isOneLiner(p.at) {
			break
		}
		p.helper, p.at, p.callers = p.at.Function, p.callers[0].Place, p.callers[1:]
	}
	return p
}

func (d *diagnoser) isOneLiner(at attribute.Place) bool {
	is, known := d.oneLiners[at]
	if !known {
		is = d.codeAt(at).isOneLiner()
		d.oneLiners[at] = is
	}
	return is
}

// helpersThatStandAlone returns the functions that cost much by themselves, or
// enough to report but in too many callers for any to show it.
func (d *diagnoser) helpersThatStandAlone(accounts []*attribute.Account) map[string]bool {
	var shares attribute.Tally[string]
	for _, a := range accounts {
		shares.Add(a.Function, ratio(a.Time(), d.ledger.Total.CPU))
	}
	callers := map[string]attribute.Tally[string]{}
	for _, a := range accounts {
		if shares[a.Function] < negligibleShare {
			continue
		}
		tally := callers[a.Function]
		for chain, share := range a.AllCallers {
			tally.Add(chain[0].Function, share*ratio(a.Time(), d.ledger.Total.CPU))
		}
		callers[a.Function] = tally
	}
	alone := map[string]bool{}
	for function, tally := range callers {
		alone[function] = tally.Sum() >= standsAlone || tally.Sum() >= leastComputeShare && tally[tally.Top()] < tally.Sum()/2
	}
	return alone
}

// orderParts puts the hottest line's parts first, and lists the accounts in that order.
func (d *diagnoser) orderParts(c *cause) {
	lines := c.lines()
	slices.SortStableFunc(c.parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(lines[b.at], lines[a.at]), cmp.Compare(a.at.Line, b.at.Line), cmp.Compare(b.time, a.time))
	})
	c.accounts = nil
	listed := map[*attribute.Account]bool{}
	for _, p := range c.parts {
		if !listed[p.account] {
			c.accounts, listed[p.account] = append(c.accounts, p.account), true
		}
	}
	c.at = c.parts[0].at
}

// lines divides a cause's time by line.
func (c *cause) lines() (lines attribute.Tally[attribute.Place]) {
	for _, p := range c.parts {
		lines.Add(p.at, p.time)
	}
	return lines
}

// partsOf returns the parts of accounts that stay at their own lines.
func partsOf(accounts []*attribute.Account) (parts []part) {
	for _, a := range accounts {
		shares := a.CallerShares()
		for _, callers := range slices.SortedFunc(maps.Keys(shares), attribute.Callers.Compare) {
			// A line that allocates may have no CPU time, and its callers still matter.
			parts = append(parts, part{at: a.Place, account: a, callers: callers.List(), time: cmp.Or(a.Time(), a.Bytes) * shares[callers]})
		}
	}
	return parts
}

// callers divides a cause's time by the line that calls its function, passing over
// recursive calls and one-line helpers. Time with no such line is under the zero place.
func (d *diagnoser) callers(c *cause) (callers attribute.Tally[attribute.Place]) {
	for _, p := range c.parts {
		i := slices.IndexFunc(p.callers, func(call attribute.Call) bool { return call.Function != p.at.Function && !d.isOneLiner(call.Place) })
		if i < 0 {
			callers.Add(attribute.Place{}, p.time)
		} else {
			callers.Add(p.callers[i].Place, p.time)
		}
	}
	return callers
}
