package lanes

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

func TestTrackGivesBackWhatOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var spans []Span
	var in track
	for end := time.Duration(1000); len(spans) < 1000; end += time.Duration(random.IntN(50)) {
		s := Span{end - time.Duration(random.IntN(1000)), end, random.IntN(300), random.Uint64(), random.Uint64N(9)}
		spans = append(spans, s)
		in.add(s)
	}
	in.seal()
	want := slices.DeleteFunc(spans, func(s Span) bool { return s.End < 9000 || s.Start > 12000 })
	if got := slices.Collect(in.spans(9000, 12000)); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %d spans, want %d", len(got), len(want))
	}
}

// busy indexes a second in which one goroutine runs for 1 µs in every 4, and the
// world stops for 2 µs in every 100, and once for 60 µs.
func busy() *Index {
	var b Builder
	group, stack := &timeline.Group{Entry: "main.work", Created: &timeline.Stack{}}, &timeline.Stack{}
	for at := time.Duration(0); at < time.Second; at += 4 * time.Microsecond {
		b.Add(timeline.Span{Start: at, End: at + time.Microsecond, ID: 7, Group: group, Stack: stack})
		if at%(100*time.Microsecond) == 0 {
			length, name := 2*time.Microsecond, "GC mark termination"
			if at == rarePause {
				length, name = 60*time.Microsecond, "all goroutines stack trace"
			}
			b.Add(timeline.Span{Kind: timeline.PauseSpan, Start: at, End: at + length, Name: name, Stack: stack})
		}
	}
	return b.Finish(&timeline.Timeline{Duration: time.Second, Groups: []*timeline.Group{group}}, source.Scope{})
}

const rarePause = 600 * time.Millisecond

func TestEveryZoomHasTheSameLoadAndTheRarePause(t *testing.T) {
	x := busy()
	for reach := 400 * time.Millisecond; reach > 10*time.Microsecond; reach /= 4 {
		const columns = 50
		tile, err := x.Tile(Window{rarePause - reach, rarePause + reach, columns}, []string{"p0", "pauses"}, columns)
		if err != nil {
			t.Fatal(err)
		}
		pauses, running := tile.Lanes["pauses"].Spans, tile.Lanes["p0"]
		if len(pauses) > columns+1 || !slices.ContainsFunc(pauses, func(s Span) bool { return s.Start == rarePause }) {
			t.Errorf("within %v: %d pauses, which should be few and hold the long one", reach, len(pauses))
		}
		if exact := reach < 100*time.Microsecond; exact != (running.Spans != nil) {
			t.Errorf("within %v: %d spans", reach, len(running.Spans))
		} else if !exact {
			sum := 0
			for _, level := range running.Levels[FirstGroup] {
				sum += level
			}
			if mean := float64(sum) / columns / 1000; math.Abs(mean-0.25) > 0.005 {
				t.Errorf("within %v: the processor is busy for %.3f of the time, want 0.25", reach, mean)
			}
		}
	}
	if m := x.Moment(finding.Finding{Kind: finding.LongPause}, nil); m == nil || m.Start != rarePause || m.Lane != "pauses" {
		t.Errorf("the long pause's moment is %+v", m)
	}
	if halves := x.Pauses(2); halves[0].Other != 0 || halves[1] != (Pause{time.Second / 2, 2 * time.Microsecond, 60 * time.Microsecond}) {
		t.Errorf("the collector's pauses are not told from the others: %v", halves)
	}
	if _, err := x.Tile(Window{5, 5, 10}, nil, 10); err == nil {
		t.Error("an empty window was drawn")
	}
}

func TestAQuietLaneKeepsItsSpansWithinABudget(t *testing.T) {
	x, ids := busy(), []string{"p0", "g0", "pauses"} // of 250,000, 250,000 and 10,000 spans
	for budget, want := range map[int]int{20_000: 10_000, 300_000: 10_000, 510_000: 510_000} {
		tile, err := x.Tile(Window{To: x.Duration, Columns: 10}, ids, x.MaxSpans(ids, budget))
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		for _, strip := range tile.Lanes {
			got += len(strip.Spans)
		}
		if got != want {
			t.Errorf("a budget of %d keeps %d spans, want %d", budget, got, want)
		}
	}
}

func TestRowsOfARealTraceHoldItsTimeWithoutOverlap(t *testing.T) {
	file, err := os.Open("../read/timeline/testdata/server.trace")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var b Builder
	summary, err := timeline.Walk(t.Context(), file, b.Add)
	if err != nil {
		t.Fatal(err)
	}
	x := b.Finish(summary, source.Scope{})
	var running, want time.Duration
	woken, ended := 0, 0
	for in, lane := range x.laneOf {
		var last time.Duration
		for s := range in.spans(0, x.Duration) {
			if lane.packed && s.Start < last {
				t.Fatalf("spans overlap in lane %s at %v", lane.ID, s.Start)
			}
			last = s.End
			if site, _ := x.Site(s.Site); lane.Kind != "processor" && site.State == "running" {
				running += s.length()
				if found := x.Goroutine(s.ID, s.Start); s.length() > 0 && (found == nil || found.Span != s || found.Lane != lane.ID) {
					t.Fatalf("goroutine %d at %v is %+v, want %+v", s.ID, s.Start, found, s)
				}
				if site.Last {
					if ended++; len(site.Stack) > 0 {
						t.Fatalf("a goroutine that ended ran until %v", site.Stack)
					}
				}
				if s.Waker != 0 && len(site.Waker) > 0 && len(site.WaitedAt) > 0 {
					woken++
				}
			}
		}
	}
	for _, g := range summary.Groups {
		want += g.Time[timeline.Running]
	}
	if ended == 0 || x.Goroutine(1<<40, 0) != nil {
		t.Errorf("%d goroutines ended, or one that does not exist was found", ended)
	}
	if running != want || woken == 0 {
		t.Errorf("the rows run for %v, want %v; %d runs say what woke them", running, want, woken)
	}
}
