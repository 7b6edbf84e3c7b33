package recorded

import (
	"iter"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/stacks"
)

// symbols holds what the agent said of each return address.
type symbols map[uint64]symbol

type symbol struct {
	frame stacks.Frame
	entry uint64 // of the function that holds the instruction
}

func (s symbols) add(r record) {
	if n := r.numbers; r.kind == protocol.Symbol {
		s[n[0]] = symbol{entry: n[1], frame: stacks.Frame{
			Function: r.texts[0], File: r.texts[1], Inlined: n[2] == 1, Line: int(n[3]), StartLine: int(n[4]), Address: n[0] - 1,
		}}
	}
}

// frames yields a stack, leaf first. The runtime gives an inlined call an address
// of its own, but in a profile it shares that of the instruction that was running.
func (s symbols) frames(addresses []uint64) iter.Seq[stacks.Frame] {
	return func(yield func(stacks.Frame) bool) {
		var callee stacks.Frame
		for i, address := range addresses {
			frame := s[address].frame
			if callee.Inlined {
				frame.Address = callee.Address
			}
			// The function that it was inlined into is missing if that is a wrapper.
			if frame.Inlined && (i+1 == len(addresses) || s[addresses[i+1]].entry != s[address].entry) {
				frame.Inlined = false
			}
			if frame.Function == "runtime.goexit" || !yield(frame) {
				return
			}
			callee = frame
		}
	}
}

// trueFiles gives the file of each position in the heap profile. runtime/pprof
// records one file for a function, but a package's variables are initialised by
// one function from all of its files, and a //line directive can change the file.
type trueFiles map[position]string

type position struct {
	address  uint64
	function string
}

func (t trueFiles) add(r record, s symbols) {
	if r.kind == protocol.HeapStack {
		for frame := range s.frames(r.numbers) {
			t[position{frame.Address, frame.Function}] = frame.File
		}
	}
}

func (t trueFiles) correct(p *stacks.Profile) *stacks.Profile {
	b := stacks.NewBuilder(p.Header)
	ids := make([]stacks.FrameID, len(p.Frames()))
	for i, frame := range p.Frames() {
		if file, ok := t[position{frame.Address, frame.Function}]; ok {
			frame.File = file
		}
		ids[i] = b.Frame(frame)
	}
	var stack []stacks.FrameID
	for s := range p.Samples() {
		stack = stack[:0]
		for _, id := range s.Stack {
			stack = append(stack, ids[id])
		}
		b.Add(stack, s.Values, s.Labels...)
	}
	return b.Profile()
}
