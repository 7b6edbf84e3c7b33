package profile

import (
	"io"
	"runtime"
	"runtime/pprof"

	"github.com/whet/whet/internal/agent/capture"
)

// A mode is a kind of profile, by the name of its file.
type mode string

const (
	cpuMode       mode = "cpu"
	memMode       mode = "mem"
	mutexMode     mode = "mutex"
	blockMode     mode = "block"
	traceMode     mode = "trace"
	threadMode    mode = "threadcreation"
	goroutineMode mode = "goroutine"
	clockMode     mode = "clock"
)

func (m mode) extension() string {
	if m == traceMode {
		return ".out"
	}
	return ".pprof"
}

func (m mode) description() string {
	switch m {
	case traceMode:
		return "trace"
	case memMode:
		return "memory profiling"
	case threadMode:
		return "thread creation profiling"
	}
	return string(m) + " profiling"
}

// streamer returns how to start a mode that records for a span of time, or nil
// for one that is a snapshot of the runtime's counts.
func (m mode) streamer() capture.Streamer {
	switch m {
	case cpuMode:
		return func(w io.Writer) (func(), error) { return pprof.StopCPUProfile, pprof.StartCPUProfile(w) }
	case traceMode:
		return capture.Trace
	case clockMode:
		return startClock
	}
	return nil
}

// record starts a mode, and returns the function that finishes its file.
func (p *Profile) record(m mode, file string) (finish func() error, err error) {
	if start := m.streamer(); start != nil {
		return capture.Stream(file, start)
	}
	name, disable := string(m), capture.Enable(string(m))
	switch m {
	case threadMode:
		name = "threadcreate"
	case memMode:
		old := runtime.MemProfileRate
		runtime.MemProfileRate = p.memRate
		name, disable = p.memKind, func() { runtime.MemProfileRate = old }
	}
	return func() error {
		defer disable() // afterwards, since the figures are scaled by the rate in force
		if m == memMode {
			runtime.GC() // the profile is as of the last collection
		}
		data, err := capture.Snapshot(name)
		if err != nil {
			return err
		}
		return capture.Save(file, data)
	}, nil
}
