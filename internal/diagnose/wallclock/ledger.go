package wallclock

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whet/whet/internal/source"
)

// A position is a [Position] with its function's full name. The zero position is unknown.
type position struct {
	state State
	place
	callee string
}

func (p position) exported() Position {
	return Position{State: p.state, File: p.File, Line: p.Line, Function: source.Symbol(p.Function).Name(), Callee: p.callee}
}

// A via is the line through which a position was reached: its caller, or with
// awaits, the line that waited for its goroutine.
type via struct {
	place
	awaits bool
}

// A charge is what some time is put down to.
type charge struct {
	position
	behind position
	via    via
}

// charges interns them, since each request holds several.
type charges map[charge]*charge

func (all charges) intern(c charge) *charge {
	if all[c] == nil {
		all[c] = new(c)
	}
	return all[c]
}

type entry struct {
	time           time.Duration
	waits, samples int
}

// A ledger holds the time of each charge. Running time is under a charge with no
// place, and the charges that have places hold only its samples.
type ledger map[*charge]*entry

func (l ledger) entry(c *charge) *entry {
	if l[c] == nil {
		l[c] = new(entry)
	}
	return l[c]
}

func (l ledger) time(match func(*charge) bool) (sum time.Duration) {
	for c, e := range l {
		if match(c) {
			sum += e.time
		}
	}
	return sum
}

func (l ledger) total() time.Duration { return l.time(func(*charge) bool { return true }) }

// A tally is the entries of one level: the lines, or what is behind one of them.
type tally map[position]entry

func (t tally) add(at position, e entry) {
	t[at] = entry{t[at].time + e.time, t[at].waits + e.waits, t[at].samples + e.samples}
}

// enoughSamples can say which lines ran. With fewer, one would be given it all by chance.
const enoughSamples = 5

// lines divides the running time by the samples, and returns the longest first.
func (t tally) lines(complete func(position, *Line)) (lines []Line) {
	samples := 0
	for _, e := range t {
		samples += e.samples
	}
	running := t[position{state: Running}].time
	for at, e := range t {
		line := Line{Position: at.exported(), Time: e.time, Waits: e.waits}
		if samples >= enoughSamples {
			if at == (position{state: Running}) {
				line.Time = 0
			}
			line.Time += time.Duration(float64(running) * float64(e.samples) / float64(samples))
		}
		if complete(at, &line); line.Time > 0 && at != (position{}) {
			lines = append(lines, line)
		}
	}
	sortLines(lines)
	return lines
}

func (l ledger) lines() []Line {
	front, behind, vias := tally{}, map[position]tally{}, map[position]map[via]time.Duration{}
	for c, e := range l {
		if behind[c.position] == nil {
			behind[c.position], vias[c.position] = tally{}, map[via]time.Duration{}
		}
		vias[c.position][c.via] += e.time
		if c.behind == (position{}) {
			front.add(c.position, *e)
		} else {
			front.add(c.position, entry{time: e.time})
			behind[c.position].add(c.behind, *e)
		}
	}
	return front.lines(func(at position, line *Line) {
		line.Behind = behind[at].lines(func(position, *Line) {})
		if times := vias[at]; len(times) > 0 {
			line.via = slices.MaxFunc(slices.Collect(maps.Keys(times)), func(a, b via) int {
				return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
			})
		}
	})
}

func sortLines(lines []Line) {
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.State, b.State), cmp.Compare(a.Callee, b.Callee))
	})
}

// addLine adds a line's time to that of its position.
func addLine(lines []Line, line Line) []Line {
	if i := slices.IndexFunc(lines, func(l Line) bool { return l.Position == line.Position }); i >= 0 {
		lines[i].Time += line.Time
	} else if line.Time > 0 {
		lines = append(lines, line)
	}
	sortLines(lines)
	return lines
}

// scale stretches the times, and the counts with them, so that each wait keeps its length.
func scale(lines []Line, factor float64) {
	for i := range lines {
		line := &lines[i]
		line.Time, line.Waits = time.Duration(float64(line.Time)*factor), int(float64(line.Waits)*factor+0.5)
		scale(line.Behind, factor)
	}
}

func setShares(lines []Line, total time.Duration) {
	for i := range lines {
		lines[i].Share = ratio(lines[i].Time, total)
		setShares(lines[i].Behind, total)
	}
}
