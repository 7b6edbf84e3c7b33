package program

import (
	"io"
	"os"
)

// An Input gives one standard input to several runs of a program.
type Input struct {
	source io.Reader
	spool  string
	runs   int
	start  int64 // of a regular file
}

// NewInput returns an Input that keeps what it reads from a pipe in the file spool.
func NewInput(source io.Reader, spool string) *Input { return &Input{source: source, spool: spool} }

// Next returns the input for the next run, and a function to call after it. A
// terminal is simply read again, a file is rewound, and a pipe is replayed as
// far as it was read during the first run.
func (in *Input) Next() (r io.Reader, done func(), err error) {
	in.runs++
	if in.source == nil {
		return nil, func() {}, nil
	}
	if f, ok := in.source.(*os.File); ok {
		info, err := f.Stat()
		if err != nil || info.Mode()&os.ModeDevice != 0 {
			return f, func() {}, nil
		}
		if info.Mode().IsRegular() {
			if in.runs == 1 {
				in.start, _ = f.Seek(0, io.SeekCurrent)
			}
			_, err := f.Seek(in.start, io.SeekStart)
			return f, func() {}, err
		}
	}
	if in.runs > 1 {
		f, err := os.Open(in.spool)
		return f, func() { _ = f.Close() }, err
	}
	return in.tee()
}

// tee uses a pipe of its own, since os/exec would wait for a source that may
// never end.
func (in *Input) tee() (io.Reader, func(), error) {
	spool, err := os.Create(in.spool)
	if err != nil {
		return nil, nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	go func() {
		_, _ = io.Copy(io.MultiWriter(spool, w), in.source)
		_ = w.Close()
	}()
	return r, func() { _, _ = r.Close(), spool.Close() }, nil
}
