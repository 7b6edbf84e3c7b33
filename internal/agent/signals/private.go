//go:build go1.26 && !go1.28 && !whetpublic

package signals

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	_ "unsafe" // for go:linkname
)

//go:linkname watchSignalLoop os/signal.watchSignalLoop
var watchSignalLoop func()

//go:linkname watchSignalLoopOnce os/signal.watchSignalLoopOnce
var watchSignalLoopOnce sync.Once

//go:linkname handlers os/signal.handlers
var handlers struct {
	sync.Mutex
	_   uintptr
	ref [65]int64 // how many channels want each signal
}

//go:linkname receive os/signal.signal_recv
func receive() uint32

//go:linkname dispatch os/signal.process
func dispatch(os.Signal)

// before is what the loop calls. A variable is the only way to reach a
// goroutine that any package's signal.Notify may start.
var before atomic.Pointer[func(syscall.Signal)]

// replaced is false if an earlier package had already started the usual loop.
var replaced = replaceLoop()

func replaceLoop() (inTime bool) {
	watchSignalLoopOnce.Do(func() { inTime = true })
	if inTime {
		watchSignalLoopOnce, watchSignalLoop = sync.Once{}, loop
	}
	return inTime
}

func loop() {
	for {
		sig := syscall.Signal(receive())
		if f := before.Load(); f != nil {
			(*f)(sig)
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
	ours := make(chan os.Signal, 1)
	check := func(sig syscall.Signal) {
		if !watched[sig] {
			return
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
