// Package attribute is whet's model of cost: it says what each line of the
// user's code is responsible for. Every command that ranks code asks it, so they
// agree on what is hot.
//
// A sample is charged to the innermost line on its stack that the user owns, and
// the frames beneath that line show what kind of work it was. The garbage
// collector and the scheduler run on stacks of their own, so their time is shared
// among the lines that give them work. Each benchmark counts equally, however
// long it ran.
//
// A [Ledger] gives the result by line and call, and [Lines] gives it for any
// range of lines or decision of the compiler.
package attribute

import (
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// A Recording supplies the evidence. Any part of it may be nil.
type Recording interface {
	Profile(kind string) (*stacks.Profile, error)
	CompilerLog() (*optlog.Log, error)
	Summary() *execution.Summary
	Scope() source.Scope
	Source(file string) (path string, text []byte)
}

// Evidence is a recording's parts, each read once. Any of them may be nil.
type Evidence struct {
	Summary  *execution.Summary
	Profiles map[string]*stacks.Profile // by kind
	Log      *optlog.Log

	rec             Recording
	files           map[string]File
	allocationKinds map[Place]finding.Kind
}

func newEvidence(rec Recording) *Evidence {
	return &Evidence{Summary: rec.Summary(), Profiles: map[string]*stacks.Profile{},
		rec: rec, files: map[string]File{}, allocationKinds: map[Place]finding.Kind{}}
}

// Read reads a recording.
func Read(rec Recording) (*Evidence, error) {
	e := newEvidence(rec)
	var err error
	for _, kind := range execution.ProfileKinds() {
		if e.Profiles[kind], err = rec.Profile(kind); err != nil {
			return nil, err
		}
	}
	e.Log, err = rec.CompilerLog()
	return e, err
}

// Decisions returns a new slice of the compiler's decisions of one kind on a line.
func (e *Evidence) Decisions(p Place, kind optlog.Kind) []optlog.Decision {
	return slices.DeleteFunc(slices.Clone(e.Log.At(e.File(p.File).Path, p.Line)), func(x optlog.Decision) bool { return x.Kind != kind })
}

// A File is a source file on this machine, with its text as it was recorded.
type File struct {
	Path string
	Text []byte
}

// File returns the file that a profile names.
func (e *Evidence) File(name string) File {
	f, ok := e.files[name]
	if !ok {
		f.Path, f.Text = e.rec.Source(name)
		e.files[name] = f
	}
	return f
}

// Text returns what is written on a line, or "".
func (e *Evidence) Text(p Place) string { return source.Line(e.File(p.File).Text, p.Line) }

// ForcedShare returns the share of collections that runtime.GC asked for. The
// testing package forces its own, which are no line's fault.
func (e *Evidence) ForcedShare() float64 {
	return e.MetricShare("/gc/cycles/forced:gc-cycles", "/gc/cycles/total:gc-cycles")
}

// MetricShare returns the ratio of two of the runtime's metrics, over all processes.
func (e *Evidence) MetricShare(part, whole string) float64 {
	var some, all float64
	if e.Summary != nil {
		for _, p := range e.Summary.Processes {
			some, all = some+p.Runtime.Metrics[part], all+p.Runtime.Metrics[whole]
		}
	}
	return ratio(some, all)
}
