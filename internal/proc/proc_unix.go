//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

// Alive reports whether a process with this id exists.
func Alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// Shell returns the command that has the system's shell run a line.
func Shell(line string) Command { return Command{Path: "/bin/sh", Args: []string{"-c", line}} }

// startDetached starts a program that is not whet's descendant, and does not get
// the terminal's Ctrl-C. A shell starts it and ends, which makes it an orphan.
func startDetached(path string, args []string) error {
	defer pauseAdoption()()
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$0" "$@" &`, path}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

//nolint:unconvert // The rusage fields are 32 bits wide on some platforms.
func addPlatformDetails(exit *Exit, state *os.ProcessState, _ bool) {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Signal = status.Signal()
		exit.Status = 128 + int(exit.Signal)
	}
	usage := state.SysUsage().(*syscall.Rusage)
	exit.PeakMemory = int64(usage.Maxrss)
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		exit.PeakMemory *= 1024
	}
	exit.VoluntarySwitches, exit.InvoluntarySwitches = int64(usage.Nvcsw), int64(usage.Nivcsw)
	exit.MinorFaults, exit.MajorFaults = int64(usage.Minflt), int64(usage.Majflt)
}
