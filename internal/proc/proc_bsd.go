//go:build unix && !linux

package proc

import "syscall"

func attributes(ownGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: ownGroup}
}

// AdoptOrphans does nothing here: only Linux hands orphans to an ancestor.
func AdoptOrphans() (killAll func()) { return func() {} }
