//go:build unix && !linux

package proc

import "syscall"

func attributes(ownGroup bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: ownGroup}
}

// tieGroup does nothing here: no process ends with the one that started it.
func tieGroup(int) (untie func()) { return func() {} }

// AdoptOrphans does nothing here: only Linux hands orphans to an ancestor.
func AdoptOrphans() (killAll func()) { return func() {} }
