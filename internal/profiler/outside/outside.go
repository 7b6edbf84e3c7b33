// Package outside makes a CPU profile from samples that the kernel took of
// processes that have no agent in them.
package outside

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/perfevent"
	"github.com/whet/whet/internal/read/executable"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A Builder gathers samples. It is not safe for concurrent use.
type Builder struct {
	profile  *stacks.Builder
	started  time.Time
	images   map[*os.File]*executable.Image // nil for a file that is not ELF
	mappings map[perfevent.Mapping]*mapping
	programs map[string]*Program
	seen     map[*perfevent.Process]bool
	kernel   time.Duration

	addresses []uint64
	stack     []stacks.FrameID
}

// A Program is the processes that ran an executable of one name.
type Program struct {
	execution.Program
	Path  string            // of the executable, as the first of the processes saw it
	PID   int               // of that process
	Image *executable.Image // nil if the executable could not be read

	// Foreign may be set to say that none of its code is the user's.
	Foreign bool
}

// A mapping is a file's code as one process, or several, loaded it.
type mapping struct {
	stacks.Mapping
	image  *executable.Image
	frames map[uint64][]stacks.FrameID // by address
}

// NewBuilder returns a builder for samples from now on.
func NewBuilder() *Builder {
	cpu := stacks.ValueType{Name: "cpu", Unit: "nanoseconds"}
	header := stacks.Header{Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: int64(perfevent.Period)}
	return &Builder{profile: stacks.NewBuilder(header), started: time.Now(), images: map[*os.File]*executable.Image{},
		mappings: map[perfevent.Mapping]*mapping{}, programs: map[string]*Program{}, seen: map[*perfevent.Process]bool{}}
}

// Add adds a sample.
func (b *Builder) Add(s perfevent.Sample) {
	b.programOf(s.Process).CPU += perfevent.Period
	if s.InKernel {
		b.kernel += perfevent.Period
	}
	b.stack = b.stack[:0]
	for i, address := range b.unwind(s) {
		m := b.mappingAt(s.Process, address)
		// Code that keeps no frame pointer leaves anything at all in the register.
		if m == nil {
			break
		}
		if i > 0 {
			address-- // the call, and not what follows it
		}
		b.stack = append(b.stack, b.framesAt(m, address, i == 0)...)
	}
	if len(b.stack) == 0 { // the process was starting or ending
		b.stack = append(b.stack, b.profile.Frame(stacks.Frame{Function: execution.KernelFrame}))
	}
	b.profile.Add(b.stack, []int64{1, int64(perfevent.Period)}, stacks.Label{Key: execution.ProgramLabel, Text: s.Process.Name})
}

// AddKernel adds time in the kernel that was counted but could not be sampled,
// so that each line's share is still one of the whole.
func (b *Builder) AddKernel(cpu time.Duration) {
	if n := int64(cpu / perfevent.Period); n > 0 {
		b.kernel += cpu
		b.profile.Add([]stacks.FrameID{b.profile.Frame(stacks.Frame{Function: execution.KernelFrame})}, []int64{n, n * int64(perfevent.Period)})
	}
}

// Kernel returns the part of the time so far that was spent in the kernel.
func (b *Builder) Kernel() time.Duration { return b.kernel }

func (b *Builder) programOf(p *perfevent.Process) *Program {
	program := b.programs[p.Name]
	if program == nil {
		program = &Program{Program: execution.Program{Name: p.Name}, PID: p.PID}
		b.programs[p.Name] = program
	}
	// A process has no mappings until its exec is nearly done.
	if program.Image == nil && len(p.Mappings) > 0 {
		program.Path, program.Image = p.Mappings[0].Path, b.imageOf(p.Mappings[0].File)
		if program.Image != nil && program.Image.Build != nil {
			program.GoVersion = program.Image.Build.GoVersion
		}
	}
	if !b.seen[p] {
		b.seen[p] = true
		program.Processes++
	}
	return program
}

func (b *Builder) imageOf(file *os.File) *executable.Image {
	image, tried := b.images[file]
	if !tried && file != nil {
		image, _ = executable.ReadImage(file) // its samples are then named for the file
		b.images[file] = image
	}
	return image
}

func (b *Builder) mappingAt(p *perfevent.Process, address uint64) *mapping {
	loaded := p.MappingAt(address)
	if loaded == nil {
		return nil
	}
	m := b.mappings[*loaded]
	if m == nil {
		m = &mapping{Mapping: stacks.Mapping{File: loaded.Path, Start: loaded.Start, Limit: loaded.Limit, Offset: loaded.Offset},
			image: b.imageOf(loaded.File), frames: map[uint64][]stacks.FrameID{}}
		if m.image != nil {
			m.BuildID = m.image.BuildID
		}
		b.mappings[*loaded] = m
	}
	return m
}

// linked returns the address that the linker gave to one of the process's. It may be called on nil.
func (m *mapping) linked(address uint64) (uint64, bool) {
	if m == nil || m.image == nil {
		return 0, false
	}
	return m.image.Address(address - m.Start + m.Offset)
}

// framesAt returns the frames that Go's own profile would give an address.
func (b *Builder) framesAt(m *mapping, address uint64, innermost bool) []stacks.FrameID {
	key := address
	if innermost { // the same address may be a caller's in another sample
		key = ^address
	}
	ids, known := m.frames[key]
	if known {
		return ids
	}
	var frames []executable.Frame
	if linked, ok := m.linked(address); ok {
		frames = m.image.Frames(linked)
	}
	switch {
	case m.File == "[vdso]":
		frames = []executable.Frame{{Function: "runtime._VDSO"}}
	case len(frames) == 0:
		// A dot would make the name look like a Go function's.
		file, _, _ := strings.Cut(path.Base(m.File), ".")
		frames = []executable.Frame{{Function: "native code in " + cmp.Or(file, "memory")}}
	}
	// The runtime hides goexit and wrappers. A wrapper's own time stays, since its
	// caller would otherwise seem to spend it.
	first := frames[0]
	frames = slices.DeleteFunc(frames, func(f executable.Frame) bool {
		return f.Function == "runtime.goexit" || f.Wrapper && (!innermost || f != first)
	})
	for i, f := range frames {
		ids = append(ids, b.profile.Frame(stacks.Frame{Function: f.Function, File: f.File, Line: f.Line, StartLine: f.StartLine,
			Inlined: i < len(frames)-1, Address: address, Mapping: &m.Mapping}))
	}
	m.frames[key] = ids
	return ids
}

// Finish returns the profile, and the programs in it, the costliest first. The
// builder must not be used afterwards.
func (b *Builder) Finish() (*stacks.Profile, []*Program) {
	profile := b.profile.Profile()
	profile.Time, profile.Duration = b.started, time.Since(b.started)
	return profile, slices.SortedFunc(maps.Values(b.programs), func(a, b *Program) int {
		return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(a.Name, b.Name))
	})
}
