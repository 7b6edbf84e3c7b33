package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
)

// A buffering is the state that bufferread and bufferwrite share while they
// put a buffer in front of one open file.
type buffering struct {
	*pass
	open  stream.Open
	trace *stream.Trace
	fix   *edit.Fix

	// The uses of the file's variable, by what they do.
	moved   []inspector.Cursor // read or write, and so get the buffer instead
	kept    []inspector.Cursor // only close it or ask about it
	unknown []inspector.Cursor
}

func newBufferRule(name, doc string, dir stream.Direction, rewrite func(*buffering)) *analysis.Analyzer {
	rule := newRule(name, doc, func(p *pass) {
		program := p.driver.ResultOf[stream.Analyzer].(*stream.Program)
		for _, open := range program.Opens(dir) {
			b := &buffering{pass: p, open: open, trace: program.NewTrace(dir, open.Call)}
			for _, use := range open.Uses {
				b.classify(use, program.NewTrace(dir, open.Call))
			}
			t := b.trace
			if t.Small && t.Repeated && !t.Failed && t.Effect&stream.Inspects == 0 && !t.UsedAfterClose(open.Var) {
				rewrite(b)
			}
		}
	})
	rule.Requires = append(rule.Requires, stream.Analyzer)
	return rule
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

// closable reports whether the file's stand-in needs a Close method.
func (b *buffering) closable() bool { return b.trace.Effect&stream.Closes != 0 }

// declare gives the stand-in a name before the first statement that moves data,
// and makes the moving uses refer to it. The lines that follow the declaration
// come from more.
func (b *buffering) declare(names []string, comment, value string, more func(name string) string) string {
	name := b.fix.Local(index.Func(b.open.Call), names...)
	b.fix.InsertBefore(index.Child(b.open.Block, b.moved[0]), comment+name+" := "+value+more(name))
	for _, use := range b.moved {
		b.fix.Replace(use.Node(), name)
	}
	return name
}

// retype changes the parameters, fields and variables of type *os.File that
// will now hold the stand-in to io.Reader or io.Writer, as verb says.
func (b *buffering) retype(verb string) {
	iface := strings.TrimSuffix(verb, "e") + "er"
	if b.closable() {
		iface = verb + "Closer"
	}
	for _, slot := range b.trace.Slots {
		if !stream.IsFile(slot.Type()) {
			continue
		}
		stores, all := b.Stores(slot)
		if !all || slices.ContainsFunc(stores, func(e ast.Expr) bool { return b.Info.Types[e].IsNil() }) {
			b.fix.Abandon()
			return
		}
		def, _ := b.Def(slot)
		spelled := func() string { return b.fix.Import(slot.Pos(), "io", iface) }
		d, declared := b.Declaration(slot)
		switch {
		case def.ParentEdgeKind() == edge.Field_Names:
			if slot.IsField() && (b.Unseen("."+slot.Name()) || !b.alwaysSet(def, len(stores))) {
				b.fix.Abandon()
			}
			b.retypeField(def, spelled())
		case !declared:
			b.fix.Abandon()
		case d.Type != nil:
			b.fix.Replace(d.Type, spelled())
		case len(stores) > 1:
			b.fix.ReplaceRange(d.Stmt.Node().Pos(), d.Value.Node().Pos(), "var "+slot.Name()+" "+spelled()+" = ")
		}
	}
	for _, call := range b.trace.WriteStrings {
		n := call.Node().(*ast.CallExpr)
		if recv := ast.Unparen(n.Fun).(*ast.SelectorExpr).X; b.Var(recv) != b.open.Var {
			b.fix.ReplaceRange(n.Pos(), n.Lparen+1, b.fix.Import(n.Pos(), "io", "WriteString")+"("+b.fix.Text(recv)+", ")
		}
	}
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
