// Package heapwalk finds what keeps the heap of a running Go process alive.
//
// [Program.Snapshot] pauses the process for as long as it takes to copy the
// memory that holds pointers. [Snapshot.Walk] then marks the copy as the garbage
// collector would, from the same roots and by the same pointer bitmaps, and
// charges each object to the first path that reaches it. The bitmaps alone decide
// what is alive. Types, from the binary's DWARF, only give the paths their names.
package heapwalk

import (
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"go/version"
	"os"
	"strings"

	"github.com/whet/whet/internal/heapwalk/debuginfo"
	"github.com/whet/whet/internal/heapwalk/tracee"
)

// The releases of Go whose runtimes this package has been checked against.
// DWARF says where a field is, but not that it still means the same.
const oldestGo, newestGo = "go1.24", "go1.27"

// A Program is the binary that a process runs. It is not safe for concurrent use.
type Program struct {
	process tracee.Process
	file    *os.File
	elf     *elf.File
	build   *buildinfo.BuildInfo
	info    *debuginfo.Info
	layout  *layout
	bias    uint64 // from the linker's addresses to the process's
}

// Open reads the binary of a running process, which it does not pause. It
// refuses one whose runtime it does not know.
func Open(pid int) (*Program, error) {
	p := &Program{process: tracee.Process(pid)}
	var err error
	if p.file, err = p.process.Executable(); err != nil {
		return nil, err
	}
	if err := p.read(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close closes the binary. Its snapshots cannot be walked afterwards.
func (p *Program) Close() { _ = p.file.Close() }

// Build returns what the binary says of how it was built.
func (p *Program) Build() *buildinfo.BuildInfo { return p.build }

func (p *Program) read() error {
	entry, err := p.process.Entry()
	if err != nil {
		return err
	}
	if p.build, err = buildinfo.Read(p.file); err != nil {
		return errors.New("it is not a Go program; if a shell or another program started the one that you mean, give that one's own process id")
	}
	if err := checkRelease(p.build.GoVersion); err != nil {
		return err
	}
	if p.elf, err = elf.NewFile(p.file); err != nil {
		return err
	}
	if p.elf.Machine != elf.EM_X86_64 && p.elf.Machine != elf.EM_AARCH64 {
		return fmt.Errorf("it is built for %v, and whet knows the heap of amd64 and arm64 only", p.elf.Machine)
	}
	p.bias = entry - p.elf.Entry
	p.info, err = debuginfo.Read(p.elf)
	if errors.Is(err, debuginfo.ErrStripped) {
		return errors.New(`its binary has no DWARF, which names the variables and their types; build it with "go build" and without -ldflags=-s or -w, and do not strip it ("go run" and "go test" leave DWARF out)`)
	} else if err != nil {
		return err
	}
	p.layout, err = readLayout(p.info, p.bias)
	return err
}

// checkRelease takes a version such as "go1.26.8 X:nogreenteagc".
func checkRelease(goVersion string) error {
	name, _, _ := strings.Cut(goVersion, " ")
	switch release := version.Lang(name); {
	case release == "" || version.Compare(release, newestGo) > 0:
		return fmt.Errorf("it was built with %s, and this whet knows the heap of %s to %s only; upgrade whet", goVersion, oldestGo, newestGo)
	case version.Compare(release, oldestGo) < 0:
		return fmt.Errorf("it was built with %s, whose heap whet does not know; build it with %s or later", goVersion, oldestGo)
	}
	return nil
}

// LiveHeap returns the bytes that the process's last collection found alive,
// without pausing it.
func (p *Program) LiveHeap() (uint64, error) {
	m := newProcessMemory(p.process)
	live := p.layout.heapMarked.read(m, 0)
	return live, m.err
}

// checkSameBinary fails if the process has replaced itself, or another has its id.
func (p *Program) checkSameBinary() error {
	file, err := p.process.Executable()
	if err != nil {
		return err
	}
	defer file.Close()
	now, _ := file.Stat()
	before, _ := p.file.Stat()
	if entry, _ := p.process.Entry(); !os.SameFile(before, now) || entry != p.elf.Entry+p.bias {
		return errors.New("it has since started another program")
	}
	return nil
}
