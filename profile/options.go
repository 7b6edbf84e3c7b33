package profile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// CPUProfile selects CPU profiling, to cpu.pprof. It is the default. Each
// option that selects a mode replaces any before it.
func CPUProfile(p *Profile) { p.modes = []mode{cpuMode} }

// DefaultMemProfileRate is the mean number of bytes allocated between samples
// of a memory profile. It is much finer than the runtime's own default.
const DefaultMemProfileRate = 4096

// MemProfile selects memory profiling, to mem.pprof.
func MemProfile(p *Profile) { MemProfileRate(DefaultMemProfileRate)(p) }

// MemProfileRate selects memory profiling with a sample for every rate bytes.
// A rate of 1 records every allocation.
func MemProfileRate(rate int) func(*Profile) {
	return func(p *Profile) { p.modes, p.memRate = []mode{memMode}, rate }
}

// MemProfileHeap selects memory profiling that opens on the memory in use.
func MemProfileHeap(p *Profile) { p.modes, p.memKind = []mode{memMode}, "heap" }

// MemProfileAllocs selects memory profiling that opens on all that was allocated.
func MemProfileAllocs(p *Profile) { p.modes, p.memKind = []mode{memMode}, "allocs" }

// MutexProfile selects profiling of who holds contended locks, to mutex.pprof.
func MutexProfile(p *Profile) { p.modes = []mode{mutexMode} }

// BlockProfile selects profiling of waits on channels and locks, to block.pprof.
func BlockProfile(p *Profile) { p.modes = []mode{blockMode} }

// TraceProfile selects an execution trace, to trace.out.
func TraceProfile(p *Profile) { p.modes = []mode{traceMode} }

// ThreadcreationProfile selects profiling of what created threads, to threadcreation.pprof.
func ThreadcreationProfile(p *Profile) { p.modes = []mode{threadMode} }

// GoroutineProfile selects the stacks of all goroutines at the stop, to goroutine.pprof.
func GoroutineProfile(p *Profile) { p.modes = []mode{goroutineMode} }

// ClockProfile selects wall-clock profiling, to clock.pprof. It samples every
// goroutine, whether running or waiting, 99 times a second and 32 calls deep,
// so its cost grows with the number of goroutines.
func ClockProfile(p *Profile) { p.modes = []mode{clockMode} }

// ProfilePath sets the directory for the files, which is made if need be.
// If it is empty, a new temporary directory is used.
func ProfilePath(path string) func(*Profile) {
	return func(p *Profile) { p.dir = path }
}

// Quiet logs only failures.
func Quiet(p *Profile) { p.quiet = true }

// NoShutdownHook leaves SIGINT and SIGTERM alone. Use it in a program that
// handles them itself, and see that it calls Stop.
//
// Without it, either signal finishes the files. SIGINT then exits with status 0,
// and SIGTERM is sent again, to have the effect that it would have had.
func NoShutdownHook(p *Profile) { p.noShutdownHook = true }

// FlushOn finishes the files whenever one of the signals arrives, and goes on
// profiling into new ones: cpu.2.pprof, cpu.3.pprof and so on. CPU and clock
// profiles and traces begin afresh; the others are cumulative.
func FlushOn(signals ...os.Signal) func(*Profile) {
	return func(p *Profile) { p.flushSignals = append(p.flushSignals, signals...) }
}

// FromEnv leaves the choice of modes to the environment, so that the call to
// [Start] can stay in a program for good: unless WHET_PROFILE is set, nothing
// is recorded, logged or hooked.
//
//	WHET_PROFILE       any of cpu, mem, allocs, mutex, block, trace,
//	                   threadcreation, goroutine and clock, with commas between
//	WHET_PROFILE_PATH  the directory, in place of that of ProfilePath
func FromEnv(p *Profile) { p.fromEnv = true }

func (p *Profile) readEnv() error {
	p.modes, p.dir = nil, cmp.Or(os.Getenv("WHET_PROFILE_PATH"), p.dir)
	for name := range strings.SplitSeq(os.Getenv("WHET_PROFILE"), ",") {
		m := mode(strings.ToLower(strings.TrimSpace(name)))
		switch m {
		case "":
			continue
		case "heap", "allocs":
			m, p.memKind = memMode, string(m)
		case cpuMode, memMode, mutexMode, blockMode, traceMode, threadMode, goroutineMode, clockMode:
		default:
			return fmt.Errorf("WHET_PROFILE has %q; choose from cpu, mem, allocs, mutex, block, trace, threadcreation, goroutine and clock", name)
		}
		if !slices.Contains(p.modes, m) {
			p.modes = append(p.modes, m)
		}
	}
	return nil
}
