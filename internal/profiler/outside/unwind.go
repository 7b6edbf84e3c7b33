package outside

import (
	"debug/elf"
	"encoding/binary"

	"github.com/whet/whet/internal/collect/perfevent"
)

// unwind returns a sample's current address and then its return addresses.
//
// Frame pointers alone skip the caller of a function that has not set its own:
// a small leaf, one in its first instructions, or assembly such as memmove. That
// caller is often the very line that the user needs. So the first frames are taken
// from the copy of the stack, by the sizes in Go's tables, as far as the frame to
// which the frame pointer belongs. The kernel's chain is right from there on.
func (b *Builder) unwind(s perfevent.Sample) []uint64 {
	if len(s.Chain) == 0 {
		return nil
	}
	pc, sp := s.Chain[0], s.SP
	b.addresses = append(b.addresses[:0], pc)
	for {
		m := b.mappingAt(s.Process, pc)
		linked, ok := m.linked(pc)
		if !ok {
			break
		}
		size, ok := m.image.FrameSize(linked)
		if !ok {
			break
		}
		f := frameAt(m.image.Machine, sp, size)
		if size > 0 && f.pointer == s.FP {
			break
		}
		offset := f.returnSlot - s.SP
		if size == 0 && m.image.Machine == elf.EM_AARCH64 {
			// Only the innermost function can have its caller in the link register.
			if len(b.addresses) > 1 {
				break
			}
			pc = s.LR
		} else if offset < uint64(max(len(s.Stack)-7, 0)) {
			pc = binary.LittleEndian.Uint64(s.Stack[offset:])
		} else {
			break
		}
		b.addresses, sp = append(b.addresses, pc), f.callerSP
	}
	b.addresses = append(b.addresses, s.Chain[1:]...)
	return b.addresses
}

// A frame is the addresses of a Go function's part of the stack, as
// cmd/compile/abi-internal.md lays it out.
type frame struct {
	pointer    uint64 // what the frame pointer holds once the function has set it
	returnSlot uint64
	callerSP   uint64
}

func frameAt(machine elf.Machine, sp, size uint64) frame {
	if machine == elf.EM_AARCH64 {
		return frame{pointer: sp - 8, returnSlot: sp, callerSP: sp + size}
	}
	return frame{pointer: sp + size - 8, returnSlot: sp + size, callerSP: sp + size + 8}
}
