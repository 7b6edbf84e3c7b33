//go:build go1.21 && !whetpublic

package signals

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

//go:linkname watchSignalLoop os/signal.watchSignalLoop
var watchSignalLoop func()

//go:linkname watchSignalLoopOnce os/signal.watchSignalLoopOnce
var watchSignalLoopOnce sync.Once

//go:linkname handlers os/signal.handlers
var handlers struct {
	sync.Mutex
	channels map[chan<- os.Signal]unsafe.Pointer
	ref      [65]int64 // how many channels want each signal
}

//go:linkname receive os/signal.signal_recv
func receive() uint32

//go:linkname send runtime.sigsend
func send(sig uint32) bool

//go:linkname dispatch os/signal.process
func dispatch(os.Signal)

// before is what the loop calls; it returns false to end the loop. A variable is
// the only way to reach a goroutine that any package's signal.Notify may start.
var before atomic.Pointer[func(syscall.Signal) bool]

// replaced is false if an earlier package had already started the usual loop.
var replaced = replaceLoop()

// ours is the channel by which the agent asks for signals. Nothing reads it.
var ours = make(chan os.Signal, 1)

func replaceLoop() (inTime bool) {
	watchSignalLoopOnce.Do(func() { inTime = true })
	if inTime {
		watchSignalLoopOnce, watchSignalLoop = sync.Once{}, hiddenLoop
	}
	return inTime
}

// A goroutine that starts in package runtime is left out of runtime.Stack and
// runtime.NumGoroutine, and so out of leak checks.
//
//go:linkname hiddenLoop runtime.whetSignals
func hiddenLoop() { loop() }

func loop() {
	for {
		sig := syscall.Signal(receive())
		if f := before.Load(); f != nil && !(*f)(sig) {
			return
		}
		dispatch(sig)
	}
}

// Watch reports the signals that end a program to observe, and calls die for
// one that the program does not handle. It returns false if it cannot.
func Watch(observe Observer, die func(syscall.Signal)) bool {
	if !replaced {
		return false
	}
	var watched [len(handlers.ref)]bool
	check := func(sig syscall.Signal) bool { //nolint:unparam // it never ends the loop, as the other function in before does
		if !watched[sig] {
			return true
		}
		// The program's signal.Reset may have removed our channel, so it is
		// added again before it is discounted.
		signal.Notify(ours, sig)
		handlers.Lock()
		handled := handlers.ref[sig] > 1
		handlers.Unlock()
		observe(sig, handled)
		if !handled {
			signal.Reset(sig)
			die(sig)
		}
		return true
	}
	ending := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}
	for _, sig := range ending {
		watched[sig] = !signal.Ignored(sig)
	}
	before.Store(&check)
	for _, sig := range ending {
		if watched[sig] {
			signal.Notify(ours, sig)
		}
	}
	return true
}

// Awaited reports whether the program has asked for any signal.
func Awaited() bool {
	handlers.Lock()
	defer handlers.Unlock()
	for channel := range handlers.channels {
		if channel != ours {
			return true
		}
	}
	return !replaced
}

// Release undoes Watch in a program that awaits no signal. The runtime takes a
// goroutine that waits for signals to be at work, and so reports no deadlock.
func Release() {
	ended := make(chan struct{})
	end := func(syscall.Signal) bool {
		close(ended)
		return false
	}
	signal.Notify(ours, syscall.SIGTERM)
	before.Store(&end)
	send(uint32(syscall.SIGTERM))
	<-ended
	signal.Reset(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	before.Store(nil)
	watchSignalLoopOnce = sync.Once{}
}
