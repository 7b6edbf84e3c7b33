package attribute

import (
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// A Place is a line of a function, as the profile names it.
type Place struct {
	File      string
	Line      int
	Function  string // without type arguments
	StartLine int
}

func placeOf(f stacks.Frame) Place {
	return Place{f.File, f.Line, source.Symbol(f.Function).Plain(), f.StartLine}
}

// A charge is what one stack did, and for whom.
type charge struct {
	Place
	foreign bool  // the stack has none of the user's code, so place is a library's
	host    Place // the line that place was inlined into, or place itself
	callers Callers
	callee  string // the library function called there; empty for the language's own work
	via     string // the function called there, if callee is the stream that it was given
	called  bool   // callee is a real call, and not wholly inlined

	kind     finding.Kind
	decider  string // the function that gave the kind
	hotspot  Place  // the innermost library line
	helper   string // the outermost of the runtime's functions
	transfer Transfer
	network  bool // the transfer is on a connection
	malloc   bool
	setUp    bool    // a library was building its tables
	startUp  bool    // a package was being initialised
	service  service // with no place, the runtime did this on its own stack
}

// A classifier charges the stacks of one profile.
type classifier struct {
	frames     []stacks.Frame
	places     []Place
	own        []bool
	signatures []signature
}

func newClassifier(p *stacks.Profile, scope source.Scope) classifier {
	c := classifier{frames: p.Frames()}
	for _, f := range c.frames {
		c.own = append(c.own, scope.Owns(f.Function, f.File) || f.File == "" && source.Symbol(f.Function).Package() == "main")
		c.places = append(c.places, placeOf(f))
		c.signatures = append(c.signatures, signatureOf(f.Function))
	}
	return c
}

func (c classifier) charge(stack []stacks.FrameID) charge {
	at := c.nextOwn(stack, 0)
	if at < 0 {
		return c.chargeForeign(stack)
	}
	ch := c.chargeAt(stack, at)
	// A comparison function is part of the sort that calls it.
	if caller := c.nextOwn(stack, at+1); ch.kind == finding.Compute && caller > at+1 {
		if outer := c.chargeAt(stack[at+1:], caller-at-1); outer.kind == finding.Sorting {
			outer.hotspot = ch.Place
			return outer
		}
	}
	return ch
}

func (c classifier) nextOwn(stack []stacks.FrameID, from int) int {
	for i := from; i < len(stack); i++ {
		if c.own[stack[i]] {
			return i
		}
	}
	return -1
}

// chargeForeign charges a library's goroutine to the function that it runs, and
// the runtime's to nobody.
func (c classifier) chargeForeign(stack []stacks.FrameID) charge {
	var ch charge
	for i, id := range slices.Backward(stack) {
		sig := c.signatures[id]
		if ch.service == 0 || sig.service == collecting {
			ch.service = sig.service
		}
		if f := c.frames[id]; !sig.primitive && f.Function != "" || !source.Symbol(f.Function).Runtime() && i == 0 {
			ch = c.chargeAt(stack, i)
			ch.foreign = true
			break
		}
	}
	return ch
}

// chargeAt charges stack[at] for the frames beneath it.
func (c classifier) chargeAt(stack []stacks.FrameID, at int) charge {
	ch := charge{Place: c.places[stack[at]], kind: finding.Compute}
	ch.host = ch.Place
	for _, id := range stack[at:] {
		if ch.host = c.places[id]; !c.frames[id].Inlined {
			break
		}
	}
	ch.callers = c.callersOf(stack[at:])
	// The runtime's frames are the outermost few.
	ch.startUp = slices.ContainsFunc(stack[max(at, len(stack)-4):], func(id stacks.FrameID) bool { return c.frames[id].Function == "runtime.doInit1" })
	beneath := stack[:at]
	var bulk, growsMap, inRuntime bool
	for _, id := range slices.Backward(beneath) {
		f, sig := c.frames[id], c.signatures[id]
		if !sig.primitive && !inRuntime {
			if ch.callee == "" {
				ch.callee = source.Symbol(f.Function).Plain()
			} else if ch.via == "" && sig.stream != 0 && passesOn(ch, sig.stream) {
				ch.via, ch.callee, ch.kind = ch.callee, source.Symbol(f.Function).Plain(), finding.Compute
			}
			ch.hotspot, ch.called = c.places[id], ch.called || !f.Inlined
		}
		if sig.primitive && ch.helper == "" {
			ch.helper = f.Function
		}
		// The outermost function that says anything decides, since it is the
		// nearest to what the user wrote. But a system call is never formatting.
		undecided := ch.kind == finding.Compute && !inRuntime
		if sig.kind != "" && (undecided || sig.kind == finding.Syscall || sig.kind == finding.LockContention) {
			ch.kind, ch.decider = sig.kind, source.Symbol(f.Function).Plain()
		}
		if sig.service == collecting {
			ch.service = collecting
		}
		inRuntime = inRuntime || sig.primitive && sig.runtime && !strings.Contains(f.Function, "syscall")
		bulk, growsMap, ch.malloc = bulk || sig.bulk, growsMap || sig.growsMap, ch.malloc || sig.malloc
		ch.transfer, ch.setUp = max(ch.transfer, sig.transfer), ch.setUp || sig.setUp
		ch.network = ch.network || strings.HasPrefix(f.Function, "net.")
	}
	switch {
	case ch.kind == finding.Syscall && ch.transfer != 0 && !bulk:
		ch.kind = finding.SmallIO
	case ch.kind == finding.MapAccess && (growsMap || ch.malloc):
		ch.kind = finding.MapGrowth
	case ch.callee != "" && oneOf(string(ch.kind), string(finding.HeapEscape), string(finding.Conversion), string(finding.StringConcat), string(finding.SliceGrowth)):
		ch.kind = libraryAllocation(ch.callee)
	}
	return ch
}

// callersOf returns the user's lines that led to stack[0].
func (c classifier) callersOf(stack []stacks.FrameID) (callers Callers) {
	n, inlined := 0, true
	for i := 1; i < len(stack) && n < len(callers); i++ {
		if inlined = inlined && c.frames[stack[i-1]].Inlined; c.own[stack[i]] {
			callers[n] = Call{c.places[stack[i]], inlined}
			n, inlined = n+1, true
		}
	}
	return callers
}

// passesOn reports whether a call has reached the stream that it reads or
// writes. An encoder is not to blame for the compressor behind it.
func passesOn(ch charge, s stream) bool {
	pkg := source.Symbol(ch.callee).Package()
	switch s {
	case compressing:
		return !hasPrefix(pkg, "compress/", "image/")
	case hashing:
		return ch.kind == finding.Formatting || ch.kind == finding.Reflection
	}
	// Other libraries have buffers of their own, which the user cannot size.
	return hasPrefix(ch.callee, "bufio.(*Writer).", "fmt.Fprint", "io.WriteString", "io.Copy")
}

// libraryAllocation returns the kind of an allocation made inside a call. How
// the library came to make it is not the user's to change.
func libraryAllocation(callee string) finding.Kind {
	if hasPrefix(callee, "strings.(*Builder).Write", "bytes.(*Buffer).Write", "bytes.(*Buffer).ReadFrom", "slices.Insert", "slices.Collect") {
		return finding.SliceGrowth
	}
	return finding.Allocation
}
