//go:build amd64 || arm64

package perfevent

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestARefusalNamesTheSettingThatWouldAllowIt(t *testing.T) {
	for setting, tt := range map[string]struct {
		denial
		err error
	}{
		"kernel.perf_event_paranoid=1": {denial{supported: true, paranoid: 3}, unix.EACCES},
		"CAP_PERFMON":                  {denial{supported: true, paranoid: 2, pid: 7, foreign: true}, unix.EACCES},
		"--cap-add PERFMON":            {denial{supported: true, paranoid: 2}, unix.EPERM},
		"perf_event_mlock_kb":          {denial{supported: true}, errRing},
		"ulimit -n":                    {denial{supported: true}, unix.EMFILE},
		"net/http/pprof":               {denial{}, unix.ENOSYS},
	} {
		if got := tt.explain(tt.err); !strings.Contains(got.Error(), setting) {
			t.Errorf("%q does not name %s", got, setting)
		}
	}
}

func words(values ...uint64) (body fields) {
	for _, v := range values {
		body = binary.NativeEndian.AppendUint64(body, v)
	}
	return body
}

func sampleOf(tid, time, event uint64) record {
	const pid, noChain, noRegisters, noStack = 5, 0, 0, 0
	return record{kind: unix.PERF_RECORD_SAMPLE, body: words(tid<<32|pid, time, event, noChain, noRegisters, noStack)}
}

func TestRecordsAreTakenInOrderOfTimeAndOnce(t *testing.T) {
	var names []string
	tracker := newTracker(func(s Sample) { names = append(names, s.Process.Name) })
	tracker.processes[5] = &Process{PID: 5, Name: "sh"}
	tracker.opened(1, 5)
	tracker.opened(2, 6)

	tracker.receive(sampleOf(5, 10, 1))
	tracker.receive(sampleOf(5, 30, 1))
	tracker.endRound(false)
	// The core that saw the exec was read before it happened.
	tracker.receive(record{kind: unix.PERF_RECORD_COMM, misc: unix.PERF_RECORD_MISC_COMM_EXEC,
		body: slices.Concat(words(5<<32|5), fields("gcc\x00\x00\x00\x00\x00"), words(5<<32|5, 20, 1))})
	// Thread 6 has its own events, and inherited thread 5's.
	tracker.receive(sampleOf(6, 40, 1))
	tracker.receive(sampleOf(6, 41, 2))
	tracker.endRound(true)
	if want := []string{"sh", "gcc", "gcc"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
