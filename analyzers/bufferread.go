package analyzers

import (
	"fmt"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/analyzers/obstacle"
)

func bufferReadRule() *analysis.Analyzer {
	return newBufferRule("bufferread", `buffer the small reads of a file

Each read of an os.File is a system call. Where a function opens a file, and
all that happens to it, callees included, is sequential reading and Close:

	n := count(f)    =>    n := count(bufio.NewReader(f))

A buffer reads ahead, so the rule declines a file that is moved by Seek once
reading has begun, that goes to a type assertion, another goroutine or unknown code, or that others
share, as they do standard input.`, stream.Reading, bufferRead)
}

// These serve programs whose reads could straddle the end of the buffer, where
// a bufio.Reader returns fewer bytes than the file would have.
const (
	fullReaderType = `// A $name is a buffered reader that, like a file, fills the slice it is
// given unless the input ends.
type $name struct{ r *${bufio.Reader} }

func (f $name) Read(p []byte) (int, error) {
	n, err := ${io.ReadFull}(f.r, p)
	if err == ${io.ErrUnexpectedEOF} {
		err = nil
	}
	return n, err
}`
	fullReaderConstructor = `// $name buffers f, unless it is a pipe or a device and might have to wait.
func $name(f *${os.File}) ${io.Reader} {
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return f
	}
	return %s{${bufio.NewReader}(f)}
}`
)

// bufferedInputSource serves helpers that also ask for the file's name or status.
const bufferedInputSource = `// A $name is a file that is read through a buffer.
type $name struct {
	%s
	buffer ${io.Reader}
}

func (f $name) Read(p []byte) (int, error) { return f.buffer.Read(p) }`

func bufferRead(b *buffering) {
	file, first := b.open.Var.Name(), b.moved[0]
	// Whatever else is done with the file must be over before the buffer is made.
	for _, use := range b.unknown {
		if !b.trace.Prepares(b.open, use, index.Child(b.open.Block, first)) {
			b.decline(obstacle.Use, file)
			return
		}
	}
	b.fix = b.editor.Fix("Read %s through a bufio.Reader", file)
	b.retype()

	pos := index.Child(b.open.Block, first).Node().Pos()
	var value, comment string
	plain := b.open.Standard == ""
	if b.trace.Aligned() {
		value = b.fix.Import(pos, "bufio", "NewReader") + "(" + file + ")"
	} else {
		reader := b.fix.Helper(first, "fullReader", fullReaderType)
		value = b.fix.Helper(first, "newFullReader", fmt.Sprintf(fullReaderConstructor, reader)) + "(" + file + ")"
	}
	switch {
	case b.inspected():
		value = fmt.Sprintf("%s{%s, %s}", b.fix.Helper(first, "bufferedInput", fmt.Sprintf(bufferedInputSource, b.interfaceAt(pos))), file, value)
	case b.closable():
		plain = false
		value = fmt.Sprintf("struct {\n%s\n%s\n}{%s, %s}", b.fix.Import(pos, "io", "Reader"), b.fix.Import(pos, "io", "Closer"), value, file)
	case b.trace.Scanned && b.trace.Aligned():
		plain = false
		comment = "// The struct hides UnreadRune, so that fmt scans just as it would the file.\n"
		value = fmt.Sprintf("struct{ %s }{%s}", b.fix.Import(pos, "io", "Reader"), value)
	}

	once := len(b.moved) == 1 && index.Loop(first) == index.Loop(b.open.Call) && index.Func(first) == index.Func(b.open.Call)
	if once && plain && !index.HasGoto(first) && first.ParentEdgeKind() != edge.SelectorExpr_X {
		b.fix.Replace(first.Node(), value)
	} else {
		b.declare([]string{"r", "br", edit.Join(file, "reader")}, comment, value)
	}
	b.suggest(b.open.Call.Node(), kindSmallIO, file+" is read without a buffer, so every small read is a system call", b.fix, b.trace.Cost()...)
}
