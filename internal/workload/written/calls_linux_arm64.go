package written

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// olderCalls is empty, as this architecture has only the calls that take a directory.
func olderCalls() []call { return nil }
