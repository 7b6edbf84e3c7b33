package proc

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func attributes(ownGroup bool) *syscall.SysProcAttr {
	if ownGroup {
		return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	}
	return nil
}

// killGroup and tieGroup leave descendants to the job that AdoptOrphans sets up.
func killGroup(int)               {}
func tieGroup(int) (untie func()) { return func() {} }

func addPlatformDetails(*Exit, *os.ProcessState) {}

// Alive reports whether a process with this id exists.
func Alive(pid int) bool {
	p, err := os.FindProcess(pid)
	return err == nil && p.Release() == nil
}

// AdoptOrphans puts this process in a job, so that Windows kills all its
// descendants when it exits.
func AdoptOrphans() (killAll func()) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if job, err := windows.CreateJobObject(nil, nil); err == nil {
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	return func() {}
}
