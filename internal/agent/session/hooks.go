//go:build go1.21

package session

import (
	"time"
	"unsafe"
)

// These are called from the standard library, where package agent's Hooks puts
// the calls. The standard library cannot import the agent, so both sides agree
// on a name for the linker.

// labelsOf is nil unless the program imports runtime/pprof.
var labelsOf func(tag unsafe.Pointer) string

//go:linkname hookLabels 0whetagent/hook.labels
func hookLabels(f func(unsafe.Pointer) string) { labelsOf = f }

//go:linkname hookSetRate 0whetagent/hook.setRate
func hookSetRate(hz int) { current.sampler.setOwnRate(hz) }

//go:linkname hookReadProfile 0whetagent/hook.readProfile
func hookReadProfile() ([]uint64, []unsafe.Pointer, bool) { return current.sampler.readOwn() }

//go:linkname hookBeforeTimer 0whetagent/hook.beforeTimer
func hookBeforeTimer(b any, method string) { current.timer.before(b, method) }

//go:linkname hookAfterTimer 0whetagent/hook.afterTimer
func hookAfterTimer(b any, method string, iterations int, elapsed time.Duration) {
	current.timer.after(b, method, iterations, elapsed)
}

// hookYieldTracer leaves the runtime's one tracer to the program.
//
//go:linkname hookYieldTracer 0whetagent/hook.yieldTracer
func hookYieldTracer() { current.tracer.stop() }

//go:linkname hookBeforeExec 0whetagent/hook.beforeExec
func hookBeforeExec() { current.finish() }

// hookPause holds the agent still while testing.AllocsPerRun counts.
//
//go:linkname hookPause 0whetagent/hook.pause
func hookPause(change int) {
	current.mu.Lock()
	defer current.mu.Unlock()
	current.paused += change
}

// hookTestsEnded is the last chance to save the profiles of a test binary, if
// os.Exit will give no warning.
//
//go:linkname hookTestsEnded 0whetagent/hook.testsEnded
func hookTestsEnded() {
	if limited {
		current.finish()
	}
}
