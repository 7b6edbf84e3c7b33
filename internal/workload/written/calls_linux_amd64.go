package written

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderCalls returns the calls that take no directory. Go does not make them,
// but C libraries and child processes do.
func olderCalls() []call {
	return []call{
		{number: unix.SYS_OPEN, paths: []int{0}, flags: 1, follows: true},
		{number: unix.SYS_CREAT, paths: []int{0}, follows: true},
		{number: unix.SYS_CHMOD, paths: []int{0}, follows: true},
		{number: unix.SYS_RENAME, paths: []int{0, 1}, moves: true},
		{number: unix.SYS_UNLINK, paths: []int{0}},
		{number: unix.SYS_MKDIR, paths: []int{0}},
		{number: unix.SYS_RMDIR, paths: []int{0}},
		{number: unix.SYS_LINK, paths: []int{1}},
		{number: unix.SYS_SYMLINK, paths: []int{1}},
	}
}
