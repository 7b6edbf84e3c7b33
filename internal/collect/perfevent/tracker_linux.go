//go:build amd64 || arm64

package perfevent

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// sampleFields are the parts of a sample. perf_event_open(2) gives their layout.
const sampleFields = unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_ID |
	unix.PERF_SAMPLE_CALLCHAIN | unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER

// registers returns the mask of those that a sample holds, by the numbers in asm/perf_regs.h.
func registers() uint64 {
	if runtime.GOARCH == "arm64" {
		return 1<<29 | 1<<30 | 1<<31 // FP, LR, SP
	}
	return 1<<6 | 1<<7 // BP, SP
}

// A record is a sample, or news of a process.
type record struct {
	kind uint32
	misc uint16
	body fields
}

// time is the second field of a sample. Other records end with the thread, the
// time and the event.
func (r record) time() uint64 {
	if r.kind == unix.PERF_RECORD_SAMPLE {
		return binary.NativeEndian.Uint64(r.body[8:])
	}
	return binary.NativeEndian.Uint64(r.body[len(r.body)-16:])
}

// fields is the part of a record that is yet to be read.
type fields []byte

func (f *fields) take(n int) (taken []byte) {
	taken, *f = (*f)[:n], (*f)[n:]
	return taken
}

func (f *fields) id() int      { return int(binary.NativeEndian.Uint32(f.take(4))) }
func (f *fields) word() uint64 { return binary.NativeEndian.Uint64(f.take(8)) }

func (f *fields) text() string {
	text, _, _ := bytes.Cut(*f, []byte{0})
	return string(text)
}

// A tracker puts the records of all cores in order of time, keeps each process's
// mappings up to date, and delivers the samples.
type tracker struct {
	deliver   func(Sample)
	processes map[int]*Process
	files     files
	lost      int

	origins map[uint64]int // the thread on which each event was opened
	counted map[int]int    // for each thread, the origin whose samples count

	pending []record
	horizon uint64 // the latest time that the last round saw
	chain   []uint64
}

func newTracker(deliver func(Sample)) *tracker {
	return &tracker{deliver: deliver, processes: map[int]*Process{}, files: files{}, origins: map[uint64]int{}, counted: map[int]int{}}
}

func (t *tracker) opened(event uint64, tid int) { t.origins[event], t.counted[tid] = tid, tid }

// adopt notes the mappings of a process that was running already.
func (t *tracker) adopt(pid int) error {
	mappings, err := mappingsOf(pid)
	if err != nil {
		return err
	}
	executable, _ := os.Readlink(procPath(pid, "exe"))
	p := &Process{PID: pid, Name: path.Base(strings.TrimSuffix(executable, deletedSuffix))}
	t.processes[pid] = p
	for _, m := range mappings {
		t.addMapping(p, m.Mapping, m.inode)
	}
	return nil
}

func (t *tracker) addMapping(p *Process, m Mapping, inode uint64) {
	m.Path = strings.TrimSuffix(m.Path, deletedSuffix)
	m.File = t.files.open(p.PID, m.Path, inode)
	p.Mappings = append(p.Mappings, m)
}

func (t *tracker) receive(r record) { t.pending = append(t.pending, r) }

// endRound is called when every ring has been read once. A core that was read
// early in the round may since have written a record that is older than another
// core's, so only what is as old as the round before is sure to be complete.
func (t *tracker) endRound(last bool) {
	if len(t.pending) == 0 {
		return
	}
	slices.SortStableFunc(t.pending, func(a, b record) int { return cmp.Compare(a.time(), b.time()) })
	n := 0
	for ; n < len(t.pending) && (last || t.pending[n].time() <= t.horizon); n++ {
		t.apply(t.pending[n])
	}
	t.horizon = t.pending[len(t.pending)-1].time()
	t.pending = slices.Delete(t.pending, 0, n)
}

func (t *tracker) apply(r record) {
	f := r.body
	switch r.kind {
	case unix.PERF_RECORD_SAMPLE:
		t.sample(r)
	case unix.PERF_RECORD_LOST:
		f.word() // the event
		t.lost += int(f.word())
	case unix.PERF_RECORD_FORK:
		pid, parent := f.id(), t.processes[f.id()]
		if parent != nil && parent.PID != pid { // a process, and not a thread
			t.processes[pid] = &Process{PID: pid, Name: parent.Name, Mappings: slices.Clip(parent.Mappings)}
		}
	case unix.PERF_RECORD_EXIT:
		f.take(8)                 // the process and its parent
		delete(t.counted, f.id()) // the thread's number may be used again
	case unix.PERF_RECORD_COMM:
		if r.misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
			pid, _ := f.id(), f.id()
			t.processes[pid] = &Process{PID: pid, Name: f.text()}
		}
	case unix.PERF_RECORD_MMAP2:
		p, _ := t.processes[f.id()], f.id()
		start, length, offset := f.word(), f.word(), f.word()
		f.take(8) // the device
		inode := f.word()
		f.take(16) // the inode's generation, the protection and the flags
		if p == nil {
			return
		}
		t.addMapping(p, Mapping{Start: start, Limit: start + length, Offset: offset, Path: f.text()}, inode)
		// The kernel cuts a process's name at 15 bytes.
		if name := path.Base(p.Mappings[0].Path); strings.HasPrefix(name, p.Name) {
			p.Name = name
		}
	}
}

func (t *tracker) sample(r record) {
	f := r.body
	pid, tid, _, origin := f.id(), f.id(), f.word(), t.origins[f.word()]
	if _, known := t.counted[tid]; !known {
		t.counted[tid] = origin
	}
	// A thread that began while whet was attaching may have two sets of events.
	if t.counted[tid] != origin {
		return
	}
	if t.processes[pid] == nil { // the news of it was lost
		t.processes[pid] = &Process{PID: pid, Name: "unknown"}
	}
	s := Sample{Process: t.processes[pid], InKernel: r.misc&unix.PERF_RECORD_MISC_CPUMODE_MASK == unix.PERF_RECORD_MISC_KERNEL}
	t.chain = t.chain[:0]
	for range f.word() {
		// The highest numbers are markers, such as "user code follows".
		if address := f.word(); int64(address) >= 0 || int64(address) < unix.PERF_CONTEXT_MAX {
			t.chain = append(t.chain, address)
		}
	}
	s.Chain = t.chain
	if abi := f.word(); abi != unix.PERF_SAMPLE_REGS_ABI_NONE {
		if s.FP = f.word(); runtime.GOARCH == "arm64" {
			s.LR = f.word()
		}
		s.SP = f.word()
	}
	if size := f.word(); size > 0 {
		s.Stack = f.take(int(size))
		s.Stack = s.Stack[:f.word()] // the part that could be read
	}
	t.deliver(s)
}
