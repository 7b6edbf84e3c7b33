package proc

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A software event takes the same path as the hardware's, and exists in virtual machines.
func TestCountersFollowChildrenAlone(t *testing.T) {
	events := map[string]uint64{"faults": unix.PERF_COUNT_SW_PAGE_FAULTS}
	stop := countChildren(unix.PERF_TYPE_SOFTWARE, events)
	exit, err := Command{Path: "true"}.Run(t.Context())
	faults, counted := stop()["faults"]
	if err != nil || !counted {
		t.Skip("performance events are not allowed here:", err)
	}
	if faults < 1 || faults > float64(exit.MinorFaults+exit.MajorFaults) {
		t.Errorf("counted %v faults, and the kernel reports %+v", faults, exit.Usage)
	}
	if idle := countChildren(unix.PERF_TYPE_SOFTWARE, events)(); len(idle) > 0 {
		t.Errorf("counted %v with no child", idle)
	}
}
