package derive

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/timeline"
)

func server(t *testing.T) *timeline.Timeline {
	t.Helper()
	f, err := os.Open("../../read/timeline/testdata/server.trace")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	tl, err := timeline.Read(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	return tl
}

func inState(state string) func(stacks.Sample) bool {
	return func(s stacks.Sample) bool {
		label, _ := s.Label("state")
		return label.Text == state
	}
}

func TestTotalsAreThoseOfGoToolTrace(t *testing.T) {
	tl := server(t)
	// From go tool trace -pprof=KIND, in Go 1.26.8.
	for kind, want := range map[string]int64{"sync": 4334819776, "net": 13302664896, "syscall": 45994753, "sched": 915965184} {
		p, err := Profile(tl, kind)
		if err != nil {
			t.Fatal(err)
		}
		firstRuns := p.Keep(inState("first run")).Total(1)
		if got := p.Total(1) - firstRuns; got != want {
			t.Errorf("%s: %d ns, want %d", kind, got, want)
		}
		if (firstRuns > 0) != (kind == "sched") {
			t.Errorf("%s: %d ns before first runs", kind, firstRuns)
		}
	}
}

func TestWallProfileHoldsAllOfTheProgramsTime(t *testing.T) {
	tl := server(t)
	p, err := Profile(tl, "wall")
	if err != nil {
		t.Fatal(err)
	}
	main := p.Keep(func(s stacks.Sample) bool {
		label, _ := s.Label("goroutine")
		return label.Text == "main.main"
	})
	if got := time.Duration(main.Total(0)); got != tl.Duration {
		t.Errorf("main has %v of a trace of %v", got, tl.Duration)
	}
	asleep := p.Keep(inState("sleep"))
	if leaf := p.Frame(asleep.Sample(0).Stack[0]).Function; leaf != "time.Sleep" || time.Duration(asleep.Total(0)) != tl.Time(timeline.Sleep) {
		t.Errorf("%d ns asleep in %s, want %v in time.Sleep", asleep.Total(0), leaf, tl.Time(timeline.Sleep))
	}
}

func TestUnknownKindListsTheChoices(t *testing.T) {
	if _, err := Profile(server(t), "heap"); err == nil || !strings.Contains(err.Error(), "wall, sched") {
		t.Errorf("got %v", err)
	}
}
