//go:build go1.21

// Package session records the program that imports it, as whet's plan says.
//
// It never prints and never fails: what it could not write, whet finds missing.
package session

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/whet/whet/internal/agent/ballast"
	"github.com/whet/whet/internal/agent/capture"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/agent/signals"
)

// Checkpoints bound what a sudden death loses. They start close together for
// short programs and spread out, since each costs a few milliseconds.
const (
	firstCheckpoint = 250 * time.Millisecond
	longestInterval = 8 * time.Second
)

type session struct {
	protocol.Plan
	started time.Time

	mu        sync.Mutex
	finished  bool
	cpu       cpuRecorder
	stopTrace func() error
	heap      *heapWatch
	peakHeap  float64
	peakCount int // of goroutines
}

var current = begin()

// MainEnded is deferred by main, to catch a panic.
func MainEnded() {
	// After runtime.Goexit the other goroutines carry on.
	if pc, _, _, _ := runtime.Caller(1); current != nil && !strings.HasSuffix(runtime.FuncForPC(pc).Name(), ".Goexit") {
		current.finish()
	}
}

func begin() *session {
	plan, ok := takePlan()
	if !plan.CPU && !plan.Trace && !limited && startCPU(io.Discard) {
		pprof.StopCPUProfile() // drains what package early began
	}
	if !ok {
		return nil
	}
	s := &session{Plan: plan, started: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.Profiles {
		capture.Enable(name)
	}
	if s.CPU || s.Trace {
		s.cpu.start()
	}
	s.heap = watchHeap(s.started, &ballast.Ballast{On: s.CPU})
	atExit(s.finish)
	signals.Watch(s.signalled, capture.Raise)
	if s.Trace {
		s.stopTrace, _ = capture.StartTrace(filepath.Join(s.Dir, protocol.TraceFile))
	}
	if s.Checkpoints {
		time.AfterFunc(firstCheckpoint, s.tick)
	}
	return s
}

func takePlan() (plan protocol.Plan, ok bool) {
	executable, err := os.Executable()
	if err != nil {
		return plan, false
	}
	data, err := os.ReadFile(executable + protocol.PlanSuffix)
	ok = err == nil && os.Remove(executable+protocol.PlanSuffix) == nil && json.Unmarshal(data, &plan) == nil
	return plan, ok
}

func (s *session) tick() {
	s.checkpoint()
	time.AfterFunc(min(time.Since(s.started), longestInterval), s.tick)
}

func (s *session) signalled(sig syscall.Signal, handled bool) {
	// This tells whet not to pass on a Ctrl-C that has already arrived.
	if f, err := os.OpenFile(filepath.Join(s.Dir, protocol.SignalsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = f.Write([]byte{byte(sig)})
		_ = f.Close()
	}
	if handled {
		s.checkpoint() // the handler may reset the signal and raise it again
	} else {
		s.finish()
	}
}

func (s *session) checkpoint() { s.write(false) }
func (s *session) finish()     { s.write(true) }

func (s *session) write(final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished {
		return
	}
	s.finished = final
	if final && s.stopTrace != nil {
		_ = s.stopTrace()
	}
	report := readRuntime(final)
	report.Complete, report.Elapsed, report.Limited = final, time.Since(s.started), limited
	report.Heap, report.Footprint = s.heap.look()
	if s.CPU {
		s.save(s.cpu.endSegment(!final))
		report.CPUTaken = s.cpu.taken
	}
	for _, name := range s.Profiles {
		if name == "goroutine" { // keep the busiest moment
			if runtime.NumGoroutine() < s.peakCount {
				continue
			}
			s.peakCount = runtime.NumGoroutine()
		}
		s.saveProfile(name, name)
	}
	if s.Heap {
		s.saveHeap(final)
	}
	if s.Trace && final {
		s.saveProfile("goroutineleak", "goroutineleak")
	}
	if data, err := json.Marshal(report); err == nil {
		s.save(protocol.ReportFile, data)
	}
}

// saveHeap keeps the heap at its largest, because by the end of a program
// little is in use. A heap profile is as of the last collection.
func (s *session) saveHeap(final bool) {
	if final {
		if liveHeap() > max(s.peakHeap, smallHeap) {
			s.peakHeap = liveHeap()
			s.saveProfile("heap", "heap")
		}
		runtime.GC()
	}
	// A profile lags the live figure, so of two near sizes the later is the fuller.
	if live := liveHeap(); live >= 0.8*s.peakHeap {
		s.peakHeap = max(s.peakHeap, live)
		s.saveProfile("heap", "allocs", "heap")
	} else {
		s.saveProfile("heap", "allocs")
	}
}

// smallHeap is a live heap that is not worth a snapshot of its own.
const smallHeap = 2 * ballast.MinimumHeap

func (s *session) saveProfile(profile string, as ...string) {
	if data, err := capture.Snapshot(profile); err == nil {
		for _, name := range as {
			s.save(name+".pprof", data)
		}
	}
}

func (s *session) save(name string, data []byte) {
	if len(data) > 0 {
		_ = capture.Save(filepath.Join(s.Dir, name), data)
	}
}
