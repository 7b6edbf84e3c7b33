package debuginfo

import (
	"debug/dwarf"
	"encoding/binary"
	"iter"
	"math"
)

// A Piece is a part of a variable that lies in a stack frame.
type Piece struct {
	Offset, Size uint64 // within the variable
	Frame        int64  // from the stack pointer before the call
}

// The operations that Go's compiler uses to locate a variable.
const (
	opAddr         = 0x03
	opDeref        = 0x06
	opReg0         = 0x50
	opReg31        = 0x6f
	opRegx         = 0x90
	opFbreg        = 0x91
	opPiece        = 0x93
	opCallFrameCFA = 0x9c
)

// parseLocation returns the pieces of a variable that an expression puts in the
// frame. If deref is set, the one piece holds the variable's address.
func parseLocation(expression []byte, size uint64) (pieces []Piece, deref bool) {
	var next Piece
	inFrame := false
	for d := decoder(expression); len(d) > 0; {
		switch op := d.byte(); {
		case op == opCallFrameCFA:
			next.Frame, inFrame = 0, true
		case op == opFbreg:
			next.Frame, inFrame = d.signed(), true
		case op == opDeref:
			size, deref = WordSize, true
		case op == opRegx:
			d.unsigned()
		case op == opPiece:
			if next.Size = d.unsigned(); inFrame {
				pieces = append(pieces, next)
			}
			next.Offset, inFrame = next.Offset+next.Size, false
		case op < opReg0 || op > opReg31:
			return nil, false
		}
	}
	if inFrame {
		next.Size = size
		pieces = append(pieces, next)
	}
	return pieces, deref
}

// A location is where a variable is while the instructions from start to end run.
type location struct {
	start, end uint64
	expression []byte
}

// locations reads an entry's location, or its list of them. Go writes the lists
// of DWARF 4 up to release 1.24, and those of DWARF 5 since.
func (in *Info) locations(e, unit *dwarf.Entry) iter.Seq[location] {
	return func(yield func(location) bool) {
		switch at := e.Val(dwarf.AttrLocation).(type) {
		case []byte:
			yield(location{0, math.MaxUint64, at})
		case int64:
			base := value[uint64](unit, dwarf.AttrLowpc)
			if table, ok := unit.Val(dwarf.AttrAddrBase).(int64); ok {
				readList5(in.section("loclists", at), in.section("addr", table), base, yield)
			} else {
				readList4(in.section("loc", at), base, yield)
			}
		}
	}
}

func readList4(d decoder, base uint64, yield func(location) bool) {
	for {
		switch start, end := d.word(), d.word(); {
		case start == 0 && end == 0:
			return
		case start == math.MaxUint64:
			base = end
		default:
			length := uint64(d.byte()) | uint64(d.byte())<<8
			if !yield(location{base + start, base + end, d.bytes(length)}) {
				return
			}
		}
	}
}

func readList5(d, addresses decoder, base uint64, yield func(location) bool) {
	const baseAddressx, offsetPair = 1, 4 // the only kinds of entry that Go writes
	for {
		switch d.byte() {
		case baseAddressx:
			table := addresses
			table.bytes(d.unsigned() * WordSize)
			base = table.word()
		case offsetPair:
			if !yield(location{base + d.unsigned(), base + d.unsigned(), d.bytes(d.unsigned())}) {
				return
			}
		default:
			return
		}
	}
}

// section returns a DWARF section from an offset on, or nothing if it cannot be read.
func (in *Info) section(name string, offset int64) decoder {
	data, ok := in.sections[name]
	if !ok {
		for _, prefix := range []string{".debug_", ".zdebug_"} {
			if s := in.file.Section(prefix + name); s != nil {
				data, _ = s.Data()
			}
		}
		in.sections[name] = data
	}
	d := decoder(data)
	d.bytes(uint64(offset))
	return d
}

// A decoder reads DWARF's numbers. Past its end they are all zero.
type decoder []byte

func (d *decoder) bytes(n uint64) []byte {
	n = min(n, uint64(len(*d)))
	taken := (*d)[:n]
	*d = (*d)[n:]
	return taken
}

func (d *decoder) byte() byte {
	if b := d.bytes(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

func (d *decoder) word() uint64 {
	if b := d.bytes(WordSize); len(b) == WordSize {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) unsigned() uint64 {
	v, n := binary.Uvarint(*d)
	d.bytes(uint64(max(n, 1)))
	return v
}

// signed reads a signed LEB128, whose last bit is its sign.
func (d *decoder) signed() int64 {
	before := len(*d)
	v := d.unsigned()
	unused := max(64-7*(before-len(*d)), 0)
	return int64(v) << unused >> unused
}
