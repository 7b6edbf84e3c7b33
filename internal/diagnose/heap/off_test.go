package heap

import (
	"math"
	"testing"

	"github.com/whet/whet/internal/read/execution"
)

func TestWithTheCollectorOffTheHeapIsNotHeadroom(t *testing.T) {
	var p execution.Process
	p.Exit.PeakMemory, p.Runtime.Footprint.Heap = 450<<20, 440<<20
	p.Runtime.Metrics = map[string]float64{"/gc/cycles/total:gc-cycles": 1, "/gc/heap/live:bytes": 3 << 20,
		"/gc/gogc:percent": math.MaxUint64, "/memory/classes/heap/objects:bytes": 430 << 20}
	if m := FromRun(p).Summary.Memory; m.Live != 430<<20 {
		t.Errorf("got %+v", m)
	}
}
