//go:build unix && !linux

package proc

import "syscall"

func attributes(c Command) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: !c.Foreground}
}

// tieGroup does nothing here: no process ends with the one that started it.
func tieGroup(int) (untie func()) { return func() {} }

// AdoptOrphans does nothing here: only Linux hands orphans to an ancestor.
func AdoptOrphans() (killAll func()) { return func() {} }

func pauseAdoption() (resume func()) { return func() {} }
