package proc

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func openTerminal(t *testing.T) *os.File {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { master.Close() })
	n, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return terminal
}

func TestOnlyAReadOfTheTerminalIsAWaitForIt(t *testing.T) {
	start := func(path string, args ...string) int {
		p, err := Command{Path: path, Args: args, Stdin: openTerminal(t)}.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = p.Wait() })
		return p.Pid()
	}
	reader, sleeper := start("cat"), WatchTerminal(start("sleep", "600"))
	if _, err := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", reader)); err != nil {
		t.Skip(err)
	}
	for waited, deadline := time.Duration(0), time.Now().Add(time.Minute); waited == 0; {
		if time.Now().After(deadline) {
			t.Fatal("cat was never seen to wait")
		}
		stop := WatchTerminal(reader)
		time.Sleep(250 * time.Millisecond)
		waited = stop()
	}
	if waited := sleeper(); waited != 0 {
		t.Errorf("sleep waited %v for the terminal", waited)
	}
}
