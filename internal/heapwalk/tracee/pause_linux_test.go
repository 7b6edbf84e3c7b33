//go:build amd64 || arm64

package tracee

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The test binary also plays the other processes.
func TestMain(m *testing.M) {
	switch role := os.Getenv("TRACEE_ROLE"); role {
	case "":
		m.Run()
	case "target":
		target()
	default: // a tracer that never lets go of the process with that id
		pid, _ := strconv.Atoi(role)
		_, err := Process(pid).Pause(func([]Thread) error {
			fmt.Println("paused")
			_, err := io.Copy(io.Discard, os.Stdin)
			return err
		})
		fmt.Println(err)
	}
}

var counter uint64

// target counts, starts threads that end at once, and prints a line for each SIGUSR1.
func target() {
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGUSR1)
	go func() {
		for ; ; time.Sleep(100 * time.Microsecond) {
			counter++
			go runtime.LockOSThread()
		}
	}()
	fmt.Println(uintptr(unsafe.Pointer(&counter)))
	for range signals {
		fmt.Println("signalled")
	}
}

// play starts a process, and returns a function that reads its next line.
func play(t *testing.T, role string) (*exec.Cmd, func() string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "TRACEE_ROLE="+role)
	_, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	return cmd, func() string {
		lines.Scan()
		return lines.Text()
	}
}

func TestPauseStopsEveryThreadAndLosesNoSignal(t *testing.T) {
	cmd, next := play(t, "target")
	p := Process(cmd.Process.Pid)
	address, _ := strconv.ParseUint(next(), 10, 64)
	for range 30 {
		_ = cmd.Process.Signal(unix.SIGUSR1)
		_, err := p.Pause(func([]Thread) error {
			var before, after [8]byte
			err := p.Read(Range{address, before[:]})
			time.Sleep(2 * time.Millisecond)
			if err = errors.Join(err, p.Read(Range{address, after[:]})); before != after {
				t.Error("the process ran while it was paused")
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		if line := next(); line != "signalled" {
			t.Fatalf("the process said %q", line)
		}
	}
}

func TestProcessRunsOnWhenTracerIsKilled(t *testing.T) {
	cmd, next := play(t, "target")
	next()
	tracer, tracerSays := play(t, strconv.Itoa(cmd.Process.Pid))
	if line := tracerSays(); line != "paused" {
		t.Fatalf("the tracer said %q", line)
	}
	if _, err := Process(cmd.Process.Pid).Pause(nil); err == nil {
		t.Error("a second tracer was let in")
	}
	_ = cmd.Process.Signal(unix.SIGUSR1)
	_ = tracer.Process.Kill()
	if line := next(); line != "signalled" {
		t.Fatalf("the process said %q", line)
	}
}

func TestEndedProcess(t *testing.T) {
	cmd, next := play(t, "target")
	next()
	p := Process(cmd.Process.Pid)
	await, err := p.End()
	if err != nil {
		t.Skip(err)
	}
	// It is killed while paused, so that its threads cannot be detached.
	_, _ = p.Pause(func([]Thread) error { return cmd.Process.Kill() })
	await()
	if _, err := p.Pause(nil); !errors.Is(err, ErrGone) {
		t.Errorf("pausing an ended process gives %v", err)
	}
}
