package recorded

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
)

const period = 4 * time.Millisecond

// write makes a journal in which the agent took 1000 bytes and one collection in starting.
func write(t *testing.T, records ...record) protocol.Plan {
	t.Helper()
	plan := protocol.Plan{Dir: t.TempDir()}
	w := journal.Create(filepath.Join(plan.Dir, protocol.JournalFile))
	defer w.Close()
	w.Write(protocol.Begin, []uint64{0, 0, uint64(period), 0, 1000, 10, 1}, allocatedBytes, cycles, liveBytes)
	w.Write(protocol.Symbol, []uint64{0x100, 0xf0, 0, 7, 5}, "main.work", "main.go")
	for _, r := range records {
		w.Write(r.kind, r.numbers, r.texts...)
	}
	return plan
}

func of(kind protocol.Kind, numbers ...uint64) record { return record{kind: kind, numbers: numbers} }

func sampleAt(time uint64) record { return of(protocol.Sample, time, 1, 0x100, 0, 0) }

func read(t *testing.T, plan protocol.Plan) *Process {
	t.Helper()
	p, err := Read(plan, []string{execution.CPU})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSamplesAreKeptByTheTimer(t *testing.T) {
	samples := []record{sampleAt(5), sampleAt(15), sampleAt(25), sampleAt(35), sampleAt(45), sampleAt(55)}
	reset := of(protocol.Reset)
	for name, tt := range map[string]struct {
		timer []record
		want  execution.Timing
	}{
		"a reset discards": {
			[]record{reset, of(protocol.Stretch, 0, 10), reset, of(protocol.Stretch, 20, 40), of(protocol.Result, 3, 19)},
			execution.Timing{Iterations: 3, Timer: 19, Kept: 20, CPU: 2 * period},
		},
		"but not an earlier result": {
			[]record{reset, of(protocol.Stretch, 0, 10), of(protocol.Result, 3, 9), reset, of(protocol.Stretch, 50, 60), of(protocol.Result, 4, 9)},
			execution.Timing{Iterations: 7, Timer: 18, Kept: 20, CPU: 2 * period},
		},
		"a death keeps the last round, without a count": {
			[]record{reset, of(protocol.Stretch, 0, 10), of(protocol.Result, 3, 9), reset, of(protocol.Stretch, 30, 60)},
			execution.Timing{Kept: 40, CPU: 4 * period},
		},
	} {
		p := read(t, write(t, append(tt.timer, samples...)...))
		if *p.Timing != tt.want || p.Untimed != 6*period-tt.want.CPU {
			t.Errorf("%s: %+v and %v untimed, want %+v", name, *p.Timing, p.Untimed, tt.want)
		}
	}
}

func TestAgentsShareIsTakenOff(t *testing.T) {
	bits := math.Float64bits
	state := of(protocol.State, 50, 2, 200, 3, 300, bits(5000), bits(3), bits(1500))
	state.texts = []string{"VmHWM:\t 8 kB\n", "rchar: 250\nwchar: 1300\nsyscr: 3\nsyscw: 13\n"}
	r := read(t, write(t, state, of(protocol.End))).Report
	if !r.Complete || r.Metrics[allocatedBytes] != 4000 || len(r.Heap) != 1 || r.Heap[0].Cycles != 2 || r.Heap[0].Live != 500 {
		t.Errorf("the heap is %+v, with metrics %v", r.Heap, r.Metrics)
	}
	if r.PeakMemory != 8<<10 || r.Reads != (protocol.IO{Calls: 1, Bytes: 50}) || r.Writes != (protocol.IO{Calls: 10, Bytes: 1000}) {
		t.Errorf("peak %d, reads %+v, writes %+v", r.PeakMemory, r.Reads, r.Writes)
	}
}

func TestJournalMayEndAnywhere(t *testing.T) {
	plan := write(t, sampleAt(1), sampleAt(2), of(protocol.End))
	name := filepath.Join(plan.Dir, protocol.JournalFile)
	whole, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for n := range whole {
		if err := os.WriteFile(name, whole[:n], 0o666); err != nil {
			t.Fatal(err)
		}
		p := read(t, plan)
		if p.Report.Complete {
			t.Errorf("%d of %d bytes are complete", n, len(whole))
		}
		if n == len(whole)-1 && p.Profiles[execution.CPU].Total(0) != 2 {
			t.Error("whole samples were lost")
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	if _, err := Read(write(t, of(protocol.Sample, 1)), nil); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}
