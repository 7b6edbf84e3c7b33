//go:build amd64 || arm64

package tracee

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stopLimit is how long the threads have to stop. One that is stuck in the
// kernel, as on a dead network disk, must not keep the others waiting for long.
const stopLimit = 2 * time.Second

// Pause calls f while every thread is stopped, and returns how long they were.
//
// The threads are stopped by PTRACE_INTERRUPT, which the kernel undoes if whet
// dies. After SIGSTOP or PTRACE_ATTACH the process could be left stopped.
//
// If the process is whet's own child, nobody may be waiting for it meanwhile:
// wait would report the pause as its end.
func (p Process) Pause(f func([]Thread) error) (paused time.Duration, err error) {
	defer p.ignoreSuspend()()
	onOwnThread(func() (reusable bool) { // the tracer is one thread, and not the whole of whet
		start := time.Now()
		t := tracer{process: p, signals: map[int]unix.Signal{}}
		var threads []Thread
		if threads, err = t.stopAll(); err == nil {
			err = f(threads)
		}
		// Only a stopped thread can be detached. The kernel lets go of any other when the tracer ends.
		reusable = t.detachAll()
		paused = time.Since(start)
		return reusable
	})
	return paused, p.explain(err)
}

// onOwnThread calls f on one thread, and ends that thread if f returns false.
func onOwnThread(f func() (reusable bool)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // Go never ends the main thread
			onOwnThread(f)
		} else if !f() {
			return
		}
		runtime.UnlockOSThread()
	}()
	<-done
}

// ignoreSuspend keeps Ctrl-Z from stopping whet while it has the process paused.
// Package os/signal could not give Ctrl-Z its meaning back afterwards.
func (p Process) ignoreSuspend() (restore func()) {
	if group, _ := unix.Getpgid(int(p)); group == unix.Getpgrp() {
		return func() {} // Ctrl-Z is meant for both
	}
	type action struct{ handler, flags, restorer, mask uint64 }
	set := func(to action) (old action) {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTSTP), uintptr(unsafe.Pointer(&to)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(to.mask), 0, 0)
		return old
	}
	const ignore = 1
	old := set(action{handler: ignore})
	return func() { set(old) }
}

type tracer struct {
	process Process

	// signals has each seized thread, with any signal that it was about to handle when it stopped.
	signals map[int]unix.Signal
}

func (t *tracer) stopAll() (threads []Thread, err error) {
	deadline := time.Now().Add(stopLimit)
	// A thread may start another before it stops, so look until there are no new ones.
	for {
		seized, err := t.seizeNew()
		if err != nil || len(seized) == 0 {
			if err == nil && len(threads) == 0 {
				err = ErrGone
			}
			return threads, err
		}
		for _, tid := range seized {
			thread, err := t.await(tid, deadline)
			if err == nil {
				threads = append(threads, thread)
			} else if !errors.Is(err, ErrGone) {
				return nil, err
			}
		}
	}
}

func (t *tracer) seizeNew() (seized []int, err error) {
	entries, err := os.ReadDir(t.process.path("task"))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		tid, _ := strconv.Atoi(entry.Name())
		if _, known := t.signals[tid]; known {
			continue
		}
		if err := unix.PtraceSeize(tid); err != nil {
			if t.ended(tid) {
				continue
			}
			return nil, err
		}
		t.signals[tid], seized = 0, append(seized, tid)
		_ = unix.PtraceInterrupt(tid) // fails only if the thread has ended, which await sees
	}
	return seized, nil
}

func (t *tracer) ended(tid int) bool {
	state := statusField(t.process.path(fmt.Sprintf("task/%d/status", tid)), "State")
	return state == "" || strings.ContainsAny(state[:1], "ZX")
}

// await waits until a thread has stopped. It asks ptrace and not wait, which
// would take a pending signal from the thread, and lose it if whet then died.
func (t *tracer) await(tid int, deadline time.Time) (Thread, error) {
	for {
		var info unix.Siginfo
		if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(tid), 0, uintptr(unsafe.Pointer(&info)), 0, 0); errno == 0 {
			if info.Code>>8 != unix.PTRACE_EVENT_STOP {
				t.signals[tid] = unix.Signal(info.Signo)
			}
			var regs unix.PtraceRegs
			if unix.PtraceGetRegs(tid, &regs) != nil {
				return Thread{}, ErrGone
			}
			return threadOf(&regs), nil
		}
		if t.ended(tid) {
			return Thread{}, ErrGone
		}
		if time.Now().After(deadline) {
			return Thread{}, fmt.Errorf("its thread %d did not stop within %v, so whet let it go on; try again", tid, stopLimit)
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: int64(50 * time.Microsecond)}, nil) // time.Sleep would take a millisecond
	}
}

// detachAll lets the threads go on, and reports whether it could for all of them.
func (t *tracer) detachAll() (all bool) {
	all = true
	for tid, signal := range t.signals {
		if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(tid), 0, uintptr(signal), 0, 0); errno != 0 {
			all = false
		}
	}
	return all
}
