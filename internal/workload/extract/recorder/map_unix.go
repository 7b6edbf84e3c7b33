//go:build go1.24 && unix

package recorder

import (
	"os"
	"syscall"
	"unsafe"
)

// mapTally returns a tally that is the contents of a file, and so outlasts any
// exit. It returns nil if there can be none.
func mapTally(file *os.File) *liveTally {
	const size = int(unsafe.Sizeof(liveTally{}))
	if _, err := file.Write(make([]byte, size)); err != nil {
		return nil
	}
	data, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	return (*liveTally)(unsafe.Pointer(&data[0]))
}
