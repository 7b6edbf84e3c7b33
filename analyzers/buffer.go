package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/analyzers/obstacle"
)

// A buffering is the state that bufferread and bufferwrite share while they
// put a buffer in front of one open file.
type buffering struct {
	*pass
	dir   stream.Direction
	open  stream.Open
	trace *stream.Trace
	fix   *edit.Fix

	// The uses of the file's variable, by what they do.
	moved   []inspector.Cursor // read or write, and so get the buffer instead
	kept    []inspector.Cursor // only close it or ask about it
	unknown []inspector.Cursor
}

func newBufferRule(name, doc string, dir stream.Direction, rewrite func(*buffering)) *analysis.Analyzer {
	return newStreamRule(name, doc, func(p *pass) {
		program := p.driver.ResultOf[stream.Analyzer].(*stream.Program)
		for _, open := range program.Opens(dir) {
			b := &buffering{pass: p, dir: dir, open: open, trace: program.NewTrace(dir, open.Call)}
			for _, use := range open.Uses {
				b.classify(use, program.NewTrace(dir, open.Call))
			}
			if b.trace.Small && b.trace.Repeated {
				p.consider(open.Call.Node(), kindSmallIO, b.trace.Cost()...)
				if b.isSequential() {
					rewrite(b)
				}
			}
		}
	})
}

// isSequential reports whether the file is only read, or only written, while it is open.
func (b *buffering) isSequential() bool {
	name := b.open.Var.Name()
	// registry = append(registry, f)
	if b.trace.Failed {
		return b.decline(obstacle.Escapes, name)
	}
	// f.Close(); f.Write(p) fails, where a buffer would take the bytes.
	if b.trace.UsedAfterClose(b.open.Var) {
		return b.decline(obstacle.Order, name+".Close")
	}
	// f.Read(p); if other { f = os.Stdin }
	if !b.movesOnceSettled() {
		return b.decline(obstacle.Written, name)
	}
	return true
}

// classify tries a use on a trace of its own, so that one that moves no data
// leaves no mark on the real trace.
func (b *buffering) classify(use inspector.Cursor, trial *stream.Trace) {
	if _, compared := use.Parent().Node().(*ast.BinaryExpr); compared {
		return
	}
	trial.Follow(use)
	switch {
	case trial.Failed:
		b.unknown = append(b.unknown, use)
	case trial.Effect&stream.Moves == 0:
		b.kept = append(b.kept, use)
		b.trace.Uses[use] = trial.Effect
	default:
		b.moved = append(b.moved, use)
		b.trace.Follow(use)
	}
}

// movesOnceSettled reports whether data moves only after the last assignment to the file's variable.
func (b *buffering) movesOnceSettled() bool {
	return index.Child(b.open.Block, b.moved[0]).Index() > b.open.Settled.Index()
}

// closable reports whether the file's stand-in needs a Close method.
func (b *buffering) closable() bool { return b.trace.Effect&(stream.Closes|stream.Inspects) != 0 }

// inspected reports whether it needs Name and Stat methods too.
func (b *buffering) inspected() bool { return b.trace.Effect&stream.Inspects != 0 }

// declare gives the stand-in a name before the first statement that moves data,
// and makes the moving uses refer to it. A standard stream stays unbuffered.
func (b *buffering) declare(names []string, comment, value string) string {
	name, first := b.fix.Local(index.Func(b.open.Call), names...), index.Child(b.open.Block, b.moved[0])
	text := comment + name + " := " + value
	if b.open.Standard != "" {
		text = fmt.Sprintf("var %[1]s %[2]s = %[3]s\nif %[3]s != %[4]s { // which others may share\n%[5]s%[1]s = %[6]s\n}",
			name, b.interfaceAt(first.Node().Pos()), b.open.Var.Name(), b.open.Standard, comment, value)
	}
	if loop := b.reusingLoop(); loop.Valid() {
		b.fix.InsertBefore(loop, fmt.Sprintf("%s := %s(nil)\ndefer %[1]s.Flush() // keeps what was written before a panic", name, b.fix.Import(loop.Node().Pos(), "bufio", "NewWriter")))
		text = name + ".Reset(" + b.open.Var.Name() + ")"
	}
	b.fix.InsertBefore(first, text)
	for _, use := range b.moved {
		if call := use.Parent().Parent(); b.open.Standard != "" && use.ParentEdgeKind() == edge.SelectorExpr_X && slices.Contains(b.trace.WriteStrings, call) {
			b.writeStringTo(call.Node().(*ast.CallExpr), name)
		} else {
			b.fix.Replace(use.Node(), name)
		}
	}
	return name
}

const (
	inputFileSource = `// An $name is the part of os.File that reading needs.
type $name interface {
	${io.ReadCloser}
	Name() string
	Stat() (${os.FileInfo}, error)
}`
	outputFileSource = `// An $name is the part of os.File that writing needs.
type $name interface {
	${io.WriteCloser}
	Name() string
}`
)

// interfaceAt spells the interface that the stand-in is known by.
func (b *buffering) interfaceAt(pos token.Pos) string {
	names := map[stream.Direction][2]string{stream.Reading: {"Reader", "ReadCloser"}, stream.Writing: {"Writer", "WriteCloser"}}[b.dir]
	if b.inspected() {
		name, source := "inputFile", inputFileSource
		if b.dir == stream.Writing {
			name, source = "outputFile", outputFileSource
		}
		if b.File(pos) != b.File(b.open.Call.Node().Pos()) && !b.Portable(b.open.Var, pos) || b.editor.Lookup(pos, name) != b.Types.Scope().Lookup(name) {
			b.fix.Decline(obstacle.Shadowed, name)
		}
		return b.fix.Helper(b.moved[0], name, source)
	}
	if b.closable() {
		return b.fix.Import(pos, "io", names[1])
	}
	return b.fix.Import(pos, "io", names[0])
}

// retype changes the parameters, fields and variables of type *os.File that
// will now hold the stand-in to its interface.
func (b *buffering) retype() {
	for _, slot := range b.trace.Slots {
		if !stream.IsFile(slot.Type()) {
			continue
		}
		stores, all := b.Stores(slot)
		if !all {
			b.fix.Decline(obstacle.Exported, slot.Name())
			return
		}
		// Methods of a nil *os.File return an error, where those of a nil interface panic.
		if slices.ContainsFunc(stores, func(e ast.Expr) bool { return b.Info.Types[e].IsNil() }) {
			b.fix.Decline(obstacle.Nil, slot.Name())
			return
		}
		def, _ := b.Def(slot)
		d, declared := b.Declaration(slot)
		switch {
		case def.ParentEdgeKind() == edge.Field_Names:
			if slot.IsField() && b.Unseen("."+slot.Name()) {
				b.fix.Decline(obstacle.Unseen, slot.Name())
			}
			if slot.IsField() && !b.alwaysSet(def, len(stores)) {
				b.fix.Decline(obstacle.Nil, slot.Name())
			}
			b.retypeField(def, b.interfaceAt(slot.Pos()))
		case !declared:
			b.fix.Abandon()
		case d.Type != nil:
			b.fix.Replace(d.Type, b.interfaceAt(slot.Pos()))
		case len(stores) > 1:
			b.fix.ReplaceRange(d.Stmt.Node().Pos(), d.Value.Node().Pos(), "var "+slot.Name()+" "+b.interfaceAt(slot.Pos())+" = ")
		}
	}
	for _, call := range b.trace.WriteStrings {
		n := call.Node().(*ast.CallExpr)
		if recv := ast.Unparen(n.Fun).(*ast.SelectorExpr).X; b.Var(recv) != b.open.Var {
			b.writeStringTo(n, b.fix.Text(recv))
		}
	}
}

// writeStringTo adapts a call of the WriteString method, which io.Writer lacks.
func (b *buffering) writeStringTo(call *ast.CallExpr, writer string) {
	b.fix.ReplaceRange(call.Pos(), call.Lparen+1, b.fix.Import(call.Pos(), "io", "WriteString")+"("+writer+", ")
}

// alwaysSet reports whether the field at def is stored to as often as its
// struct is made. Methods of a nil *os.File return an error, where those of a
// nil interface panic.
func (b *buffering) alwaysSet(def inspector.Cursor, stores int) bool {
	spec, ok := def.Parent().Parent().Parent().Parent().Node().(*ast.TypeSpec)
	if !ok {
		return false
	}
	for _, use := range b.Uses(b.Info.Defs[spec.Name]) {
		switch use.ParentEdgeKind() {
		case edge.CompositeLit_Type, edge.ValueSpec_Type, edge.CallExpr_Args:
			stores--
		case edge.CallExpr_Fun:
			return false // a conversion needs the same field types on both sides
		}
	}
	return stores >= 0
}

// retypeField changes the type of one name in a parameter list or a struct.
func (b *buffering) retypeField(name inspector.Cursor, typ string) {
	field := name.Parent().Node().(*ast.Field)
	if len(field.Names) == 1 {
		b.fix.Replace(field.Type, typ)
		return
	}
	separator := ", "
	if name.Parent().Parent().ParentEdgeKind() == edge.StructType_Fields {
		separator = "\n"
	}
	var parts []string
	for _, id := range field.Names {
		if slices.Contains(b.trace.Slots, b.Info.Defs[id].(*types.Var)) {
			parts = append(parts, id.Name+" "+typ)
		} else {
			parts = append(parts, id.Name+" "+b.fix.Text(field.Type))
		}
	}
	b.fix.ReplaceRange(field.Pos(), field.Type.End(), strings.Join(parts, separator))
}
