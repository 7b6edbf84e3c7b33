//go:build amd64 || arm64

package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A ring is a buffer in which the kernel leaves the records of one core.
type ring struct {
	fd      int
	mapped  []byte
	control *unix.PerfEventMmapPage // the first page of mapped
	data    []byte                  // the rest
}

var errRing = errors.New("cannot lock memory for the samples")

func mapRing(fd int) (*ring, error) {
	page := os.Getpagesize()
	mapped, err := unix.Mmap(fd, 0, page+ringBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errRing, err)
	}
	return &ring{fd: fd, mapped: mapped, control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&mapped[0])), data: mapped[page:]}, nil
}

// read passes on a copy of each new record, and gives their room back to the kernel.
func (r *ring) read(receive func(record)) {
	head, tail := atomic.LoadUint64(&r.control.Data_head), r.control.Data_tail
	fresh := make([]byte, head-tail)
	n := copy(fresh, r.data[tail%uint64(len(r.data)):])
	copy(fresh[n:], r.data) // what wrapped around
	atomic.StoreUint64(&r.control.Data_tail, head)

	const headerSize = 8
	for len(fresh) >= headerSize {
		size := binary.NativeEndian.Uint16(fresh[6:])
		receive(record{kind: binary.NativeEndian.Uint32(fresh), misc: binary.NativeEndian.Uint16(fresh[4:]), body: fresh[headerSize:size]})
		fresh = fresh[size:]
	}
}
