//go:build go1.26 && !go1.28 && !whetpublic

package session

import (
	"io"
	"runtime"
	"sync"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/early"
)

const limited = false

type exitHook struct {
	f            func()
	runOnFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

//go:linkname cpu runtime/pprof.cpu
var cpu struct {
	sync.Mutex
	profiling bool
	done      chan bool
}

//go:linkname profileWriter runtime/pprof.profileWriter
func profileWriter(io.Writer)

// atExit runs f when main returns or os.Exit is called.
func atExit(f func()) { addExitHook(exitHook{f, true}) }

// startCPU is pprof.StartCPUProfile at the agent's rate. The first call adopts
// the sampling that package early began.
func startCPU(w io.Writer) bool {
	cpu.Lock()
	defer cpu.Unlock()
	if cpu.profiling {
		return false
	}
	if cpu.done == nil {
		cpu.done = make(chan bool)
	} else {
		runtime.SetCPUProfileRate(early.Rate)
	}
	cpu.profiling = true
	go profileWriter(w)
	return true
}
