package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/analyzers/obstacle"
)

func bufferWriteRule() *analysis.Analyzer {
	return newBufferRule("bufferwrite", `buffer the small writes to a file

Each write to an os.File is a system call. Where a function creates a file and
only writes it in sequence, callees included:

	                           w := bufio.NewWriter(f)
	                           defer w.Flush()
	err = encode(f)      =>    err = encode(w)
	...                        ...
	return nil                 return w.Flush()

The buffer is flushed after the last write, and before anything that would lose
its contents: Close, a return, os.Exit, log.Fatal. A failed flush is reported
the way a failed write was. The rule declines if, while data may be waiting,
the program syncs or seeks the file, touches other files, sleeps, talks to
another goroutine, or calls code that cannot be seen.`, stream.Writing, bufferWrite)
}

const (
	bufferedFileSource = `// A $name is a file whose writes wait in a buffer until it is flushed or closed.
type $name struct {
	*${bufio.Writer}
	file *${os.File}
}

func (f $name) Name() string { return f.file.Name() }

func (f $name) Close() error {
	err := f.Flush()
	if closeErr := f.file.Close(); err == nil {
		err = closeErr
	}
	return err
}`
	flushSource = `// $name writes out what waits in w, if it is a %[1]s.
func $name(w ${io.Writer}) error {
	if buffered, ok := w.(%[2]s); ok {
		return buffered.Flush()
	}
	return nil
}`
)

func bufferWrite(b *buffering) {
	file := b.open.Var.Name()
	// go search(); <-time.After(limit) ends the process with the buffer unflushed.
	if b.trace.Interrupted(b.open.Call.Node().(*ast.CallExpr)) {
		b.decline(obstacle.Exits, functionName(b.open.Call))
		return
	}
	b.fix = b.editor.Fix("Write %s through a bufio.Writer", file)
	b.retype()
	pos := index.Child(b.open.Block, b.moved[0]).Node().Pos()
	value := b.fix.Import(pos, "bufio", "NewWriter") + "(" + file + ")"
	if b.closable() {
		value = fmt.Sprintf("%s{%s, %s}", b.fix.Helper(b.moved[0], "bufferedFile", bufferedFileSource), value, file)
	}
	if heirs := b.heirs(); len(heirs) > 0 {
		b.bufferHandedOver(value, heirs)
	} else {
		b.bufferInPlace(value)
	}
	b.suggest(b.open.Call.Node(), kindSmallIO, file+" is written without a buffer, so every small write is a system call", b.fix, b.trace.Cost()...)
}

// bufferInPlace handles a file whose writes all happen in the block that opens it.
func (b *buffering) bufferInPlace(value string) {
	w := b.newWindow(b.open.Block, b.open.Settled)
	w.deferred = !b.reusingLoop().Valid()
	for _, use := range slices.Concat(b.kept, b.unknown) {
		if !w.tolerates(use) {
			b.fix.Decline(obstacle.Use, b.open.Var.Name())
		}
	}
	name := b.declare([]string{"w", "bw", edit.Join(b.open.Var.Name(), "writer")}, "", value)
	if w.flush = name + ".Flush()"; b.open.Standard != "" {
		w.flush = b.flushHelper(w.stmts[0]) + "(" + name + ")"
	}
	w.plan()
}

// reusingLoop returns the outermost loop around a file that is opened for
// writing once per iteration. One buffer then serves them all, since a deferred
// flush for each would keep every buffer alive. The result may not be valid.
func (b *buffering) reusingLoop() (outermost inspector.Cursor) {
	if b.dir == stream.Reading || b.closable() || b.open.Standard != "" {
		return outermost
	}
	for loop := index.Loop(b.open.Call); loop.Valid(); loop = index.Loop(loop) {
		outermost = index.Labeled(loop)
	}
	if outermost.Valid() && index.Has(outermost, (*ast.DeferStmt)(nil)) {
		return inspector.Cursor{} // a deferred Close would run before the flush
	}
	return outermost
}

// An heir is a variable that keeps the file beyond the block that opens it,
// from a statement on.
type heir struct {
	*stream.Carrier
	from inspector.Cursor
}

// heirs finds a variable of an outer block, as in "out = f", or those that
// receive the result of a constructor.
func (b *buffering) heirs() []heir {
	var heirs []heir
	for _, carrier := range b.trace.Carriers {
		def, _ := b.Def(carrier.Var)
		if index.Func(def) == index.Func(b.open.Call) && carrier.Var.Kind() == types.LocalVar && !b.open.Block.Contains(def) {
			heirs = append(heirs, heir{carrier, b.open.Call})
		}
	}
	if len(heirs) > 1 || len(heirs) == 1 && len(b.trace.Owners) > 0 || len(b.trace.Owners) == 0 && b.trace.Returns(index.Func(b.open.Call)) {
		b.fix.Decline(obstacle.Escapes, b.open.Var.Name())
	}
	for _, call := range b.trace.Owners {
		i := slices.IndexFunc(b.trace.Carriers, func(c *stream.Carrier) bool { return c.Var == b.TargetVar(call) })
		if i < 0 || b.trace.Returns(index.Func(call)) {
			b.fix.Decline(obstacle.Escapes, b.open.Var.Name())
			return nil
		}
		heirs = append(heirs, heir{b.trace.Carriers[i], call})
	}
	return heirs
}

// bufferHandedOver wraps the file where it is handed over, and has each heir flush it.
func (b *buffering) bufferHandedOver(value string, heirs []heir) {
	handover := b.moved[len(b.moved)-1]
	later := func(c inspector.Cursor) bool { return c.Index() > handover.Index() && b.open.Block.Contains(c) }
	var calls []inspector.Cursor
	for _, entries := range b.trace.Entered {
		calls = append(calls, entries...)
	}
	closed := slices.ContainsFunc(b.kept, func(use inspector.Cursor) bool {
		return !stream.Deferred(use) && later(use) || use.ParentEdgeKind() != edge.SelectorExpr_X
	})
	file := b.open.Var.Name()
	// out = f; f.Close()
	if closed || len(b.unknown) > 0 {
		b.fix.Decline(obstacle.Use, file)
	}
	// Each handover would get a buffer of its own.
	if b.open.Standard != "" || len(b.moved) > 1 || index.Loop(handover) != index.Loop(b.open.Call) {
		b.fix.Decline(obstacle.Aliased, file)
	}
	// out = f; writeHeader(out) comes before any flush is deferred.
	if slices.ContainsFunc(calls, later) || slices.ContainsFunc(b.trace.Transfers, later) {
		b.fix.Decline(obstacle.Order, "the writes to "+file)
	}
	if b.fix.Obstacle().Kind != "" {
		return
	}
	b.fix.Replace(handover.Node(), value)
	for _, h := range heirs {
		def, _ := b.Def(h.Var)
		block := index.Stmt(def).Parent()
		if h.from.Parent().ParentEdgeKind() == edge.IfStmt_Init && h.from != b.open.Call || index.Loop(def) != index.Loop(h.from) ||
			b.reassigned(h.Var, index.Child(block, h.from).Node()) {
			b.fix.Abandon()
			return
		}
		w := b.newWindow(block, h.from)
		if len(w.stmts) == 0 {
			continue
		}
		w.flush = b.flushOf(h.Carrier, w.stmts[0])
		w.plan()
	}
}

func (b *buffering) reassigned(v *types.Var, after ast.Node) bool {
	return slices.ContainsFunc(b.Uses(v), func(use inspector.Cursor) bool {
		return use.Node().Pos() > after.End() && b.Access(use) == index.Assigned
	})
}

// flushOf returns a call that flushes the file that carrier holds behind an interface.
func (b *buffering) flushOf(carrier *stream.Carrier, at inspector.Cursor) string {
	path, ok := carrier.Value.Path()
	if !ok || path != "" && types.IsInterface(carrier.Var.Type()) {
		b.fix.Abandon()
	}
	return b.flushHelper(at) + "(" + carrier.Var.Name() + path + ")"
}

func (b *buffering) flushHelper(at inspector.Cursor) string {
	// The helper must not flush a buffer that the program manages itself.
	for _, slot := range b.trace.Slots {
		stores, _ := b.Stores(slot)
		if slices.ContainsFunc(stores, func(e ast.Expr) bool { return index.TypeName(b.Info.TypeOf(e)) == "*bufio.Writer" }) {
			b.fix.Decline(obstacle.Aliased, slot.Name())
		}
	}
	name, source := "flushWriter", fmt.Sprintf(flushSource, "bufio.Writer", "*${bufio.Writer}")
	if b.closable() {
		typ := b.fix.Helper(b.moved[0], "bufferedFile", bufferedFileSource)
		name, source = "flushFile", fmt.Sprintf(flushSource, typ, typ)
	}
	return b.fix.Helper(at, name, source)
}
