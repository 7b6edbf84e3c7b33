package proc

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const shell = "cmd"

// Shell returns the command that has the system's shell run a line.
func Shell(line string) Command { return Command{Path: shell, Args: []string{"/C", line}} }

func attributes(c Command) *syscall.SysProcAttr {
	attributes := new(syscall.SysProcAttr)
	if !c.Foreground {
		attributes.CreationFlags = syscall.CREATE_NEW_PROCESS_GROUP
	}
	// os/exec escapes quotes with backslashes, which cmd does not undo. With /S
	// it takes off the outer quotes and leaves the rest as it is.
	if c.Path == shell && len(c.Args) == 2 && c.Args[0] == "/C" {
		attributes.CmdLine = shell + ` /S /C "` + c.Args[1] + `"`
	}
	return attributes
}

// startDetached starts a program outside the job that ends with whet.
func startDetached(path string, args []string) error {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_BREAKAWAY_FROM_JOB | windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

// killGroup and tieGroup leave descendants to the job that AdoptOrphans sets up.
func killGroup(int)               {}
func tieGroup(int) (untie func()) { return func() {} }

// addPlatformDetails tells a kill from a failure, since both end with status 1 here.
func addPlatformDetails(exit *Exit, _ *os.ProcessState, killed bool) {
	if killed && exit.Status == 1 {
		exit.Signal, exit.Status = syscall.SIGKILL, 128+int(syscall.SIGKILL)
	}
}

// Alive reports whether a process with this id exists.
func Alive(pid int) bool {
	p, err := os.FindProcess(pid)
	return err == nil && p.Release() == nil
}

// AdoptOrphans puts this process in a job, so that Windows kills all its
// descendants when it exits.
func AdoptOrphans() (killAll func()) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if job, err := windows.CreateJobObject(nil, nil); err == nil {
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	return func() {}
}
