package analyzers

import (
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
	"github.com/whet/whet/analyzers/internal/printf"
	"github.com/whet/whet/analyzers/obstacle"
)

func fmtCallRule() *analysis.Analyzer {
	return newRule("fmtcall", `format simple values without fmt

The fmt functions parse their format and box their operands on every call.

	fmt.Sprintf("%s:%d", host, port)    =>  host + ":" + strconv.Itoa(port)
	fmt.Fprintf(&b, "%s\n", line)       =>  b.WriteString(line); b.WriteByte('\n')
	append(p, fmt.Sprint(n)...)         =>  strconv.AppendInt(p, n, 10)
	fmt.Appendf(p, "#%d", n)            =>  strconv.AppendInt(append(p, '#'), n, 10)
	fmt.Sprintf("%s-%04d", kind, n)     =>  kind + "-" + zeroPadded(int64(n), 10, 4)
	fmt.Sprintf("%x", sum)              =>  hex.EncodeToString(sum[:])

The format must be a literal. It may have widths, with the flag 0 for integers
or the flag -, but no other flag and no index. The operands must be strings,
bytes, booleans or numbers with no Format, Error, String or GoString method.
One write becomes several only if the target is a buffer.`, fmtCall)
}

// maxPieces is where a format becomes easier to read than its replacement.
const maxPieces = 13

// A printing is a call of fmt that is being replaced.
type printing struct {
	*pass
	printf.Speller
	call   inspector.Cursor
	pieces []printf.Piece
}

func fmtCall(p *pass) {
	for _, c := range p.printingCalls() {
		call := c.Node().(*ast.CallExpr)
		p.consider(call, kindFormatting)
		fix := p.editor.Fix("Format without %s", p.Callee(call))
		if p.printWithout(c, fix, printf.Guess{}); fix.Obstacle().Kind != "" && p.printInPlace(c) {
			continue
		}
		p.suggest(call, kindFormatting, p.Callee(call)+" parses a format and boxes its operands, though their types are known", fix)
	}
}

// printingCalls returns the calls of fmt that make strings or bytes, or write them.
func (p *pass) printingCalls() []inspector.Cursor {
	return slices.DeleteFunc(p.Calls("fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln", "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln",
		"fmt.Append", "fmt.Appendf", "fmt.Appendln"), func(c inspector.Cursor) bool {
		return !index.Func(c).Valid() || index.Delayed(c) || p.onFailurePath(c)
	})
}

// printed returns the arguments of a call of fmt that say what to print.
func (p *pass) printed(call *ast.CallExpr) []ast.Expr {
	if name := p.Callee(call); strings.HasPrefix(name, "fmt.F") || strings.HasPrefix(name, "fmt.A") {
		return call.Args[1:]
	}
	return call.Args
}

// pieces takes the call at c apart, or gives the fix up.
func (p *pass) pieces(c inspector.Cursor, fix *edit.Fix, guess printf.Guess) []printf.Piece {
	call := c.Node().(*ast.CallExpr)
	pieces, blocked := printf.Parse(p.Package, call, p.printed(call), guess)
	switch {
	case blocked.Kind != "":
		fix.Decline(blocked.Kind, blocked.Name)
	case len(pieces) == 0 || len(pieces) > maxPieces:
		fix.Abandon()
	case !p.keepsOrder(c, pieces): // fmt.Sprintf("%d %d", counter, bump())
		fix.Decline(obstacle.Order, "the operands")
	default:
		return pieces
	}
	return nil
}

// printWithout adds to fix the edits that replace the call of fmt at c.
func (p *pass) printWithout(c inspector.Cursor, fix *edit.Fix, guess printf.Guess) {
	call := c.Node().(*ast.CallExpr)
	name, pr := p.Callee(call), printing{p, printf.NewSpeller(fix, c, guess), c, p.pieces(c, fix, guess)}
	switch {
	case pr.pieces == nil:
	case slices.ContainsFunc(pr.pieces, p.unsliceable):
		pr.nameChecksum()
	case strings.HasPrefix(name, "fmt.F"):
		pr.write(c, call.Args[0])
	case strings.HasPrefix(name, "fmt.A"):
		pr.nest(call.Args[0])
	case !pr.intoBuffer() && !pr.intoSlice():
		pr.concat()
	}
}

func (p *pass) unsliceable(piece printf.Piece) bool {
	return piece.IsByteArray() && !p.Info.Types[piece.Arg].Addressable()
}

// nameChecksum handles fmt.Sprintf("%x", sha256.Sum256(b)), whose array needs a
// variable. Nothing else in the statement may be evaluated, so that order is kept.
func (pr printing) nameChecksum() {
	array := pr.pieces[0]
	if len(pr.pieces) > 1 || array.Verb != 'x' || array.Width > 0 || pr.Callee(pr.call.Node()) != "fmt.Sprintf" || !pr.standsAlone(pr.call) {
		pr.Decline(obstacle.Order, "the operands")
		return
	}
	sum := pr.Local(index.Func(pr.call), "sum", "digest")
	pr.InsertBefore(pr.call.Parent(), sum+" := "+pr.Text(array.Arg))
	pr.Replace(pr.call.Node(), pr.Import(pr.Pos, "encoding/hex", "EncodeToString")+"("+sum+"[:])")
}

// standsAlone reports whether c is all that a return or an assignment in a block evaluates.
func (p *pass) standsAlone(c inspector.Cursor) bool {
	stmt := c.Parent()
	switch stmt.Node().(type) {
	case *ast.ReturnStmt, *ast.AssignStmt:
	default:
		return false
	}
	for other := range stmt.Children() {
		e := other.Node().(ast.Expr)
		if value := p.Info.Types[e]; other != c && value.Value == nil && !value.IsNil() && (other.ParentEdgeKind() != edge.AssignStmt_Lhs || !p.Private(p.Var(e))) {
			return false
		}
	}
	return index.Listed(stmt)
}

// printInPlace keeps fmt for a format that needs it, but spares the string
// when that is only written to a buffer or appended to bytes.
func (p *pass) printInPlace(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	outer, ok := c.Parent().Node().(*ast.CallExpr)
	if !ok || !strings.HasPrefix(p.Callee(call), "fmt.S") || index.Delayed(c.Parent()) || len(call.Args) == 0 || outer.Args[len(outer.Args)-1] != call {
		return false
	}
	if isTuple(p.Info.TypeOf(call.Args[0])) {
		return false
	}
	var function, target string
	suffix := strings.TrimPrefix(p.Callee(call), "fmt.Sprint")
	if buffer, ok := p.writesString(c.Parent()); ok {
		if isBufio(p.Info.TypeOf(buffer)) && !p.writesAlike(outer) {
			return false
		}
		function, target = "Fprint"+suffix, p.editor.Text(buffer)
		if !strings.HasPrefix(index.TypeName(p.Info.TypeOf(buffer)), "*") {
			target = "&" + target
		}
	} else if p.appendsBytes(outer) && p.Allows(call.Pos(), "go1.19") {
		function, target = "Append"+suffix, p.editor.Text(outer.Args[0])
	} else {
		return false
	}
	fix := p.editor.Fix("Format in place with fmt.%s", function)
	fix.ReplaceRange(outer.Pos(), call.Lparen+1, fix.Import(call.Pos(), "fmt", function)+"("+target+", ")
	fix.ReplaceRange(call.Rparen, outer.End(), ")")
	p.suggest(call, kindFormatting, p.Callee(call)+" allocates a string that is only copied", fix)
	return true
}

// writesString returns b if c is b.WriteString(…) and b is a buffer.
func (p *pass) writesString(c inspector.Cursor) (ast.Expr, bool) {
	if call, ok := c.Node().(*ast.CallExpr); ok && strings.HasSuffix(p.Callee(call), ").WriteString") && !index.Delayed(c) {
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && isBuffer(p.Info.TypeOf(sel.X)) {
			return sel.X, true
		}
	}
	return nil, false
}

func (p *pass) appendsBytes(call *ast.CallExpr) bool {
	return p.Callee(call) == "append" && call.Ellipsis.IsValid() && index.TypeName(p.Info.TypeOf(call)) == "[]byte"
}

// onFailurePath reports whether c only words a panic, an error or a log line.
func (p *pass) onFailurePath(c inspector.Cursor) bool {
	name := p.Callee(c.Parent().Node())
	return name == "panic" || name == "errors.New" || strings.HasPrefix(name, "log.")
}

// keepsOrder reports whether no operand can change between the time that fmt
// would have read it and the time that the replacement does.
func (p *pass) keepsOrder(call inspector.Cursor, pieces []printf.Piece) bool {
	for _, piece := range pieces {
		if piece.Arg == nil || !piece.IsBytes() && p.settled(piece.Arg) {
			continue
		}
		if p.EffectAfter(call.Child(piece.Arg)) {
			return false
		}
	}
	return true
}

// settled reports whether the value of e is the same wherever in its statement it is read.
func (p *pass) settled(e ast.Expr) bool {
	_, conversion := p.Conversion(e)
	_, call := ast.Unparen(e).(*ast.CallExpr)
	return p.Stable(e) || call && !conversion && p.Callee(e) != "len"
}

func (pr printing) concat() {
	// A constant could break the build, as a duplicate case for one.
	variable := slices.ContainsFunc(pr.pieces, func(p printf.Piece) bool {
		return p.Arg != nil && (pr.Info.Types[p.Arg].Value == nil || !p.IsString() && p.Verb != 'c')
	})
	if !variable || pr.call.ParentEdgeKind() == edge.ExprStmt_X {
		pr.Decline(obstacle.NoGain, "this call")
	}
	text := pr.Concat(pr.pieces)
	if kind := pr.call.ParentEdgeKind(); kind == edge.IndexExpr_X || kind == edge.SliceExpr_X {
		text = "(" + text + ")"
	}
	pr.Replace(pr.call.Node(), text)
}

// intoBuffer handles b.WriteString(fmt.Sprintf(…)).
func (pr printing) intoBuffer() bool {
	buffer, ok := pr.writesString(pr.call.Parent())
	if ok {
		pr.write(pr.call.Parent(), buffer)
	}
	return ok
}

func isBuffer(t types.Type) bool {
	return slices.Contains([]string{"strings.Builder", "bytes.Buffer", "bufio.Writer"}, strings.TrimPrefix(index.TypeName(t), "*"))
}

// write replaces a call that writes the pieces to target.
func (pr printing) write(call inspector.Cursor, target ast.Expr) {
	if address, ok := target.(*ast.UnaryExpr); ok && address.Op == token.AND {
		target = address.X
	}
	t := pr.Info.TypeOf(target)
	// Each write to a file or a connection is a system call.
	if !isBuffer(t) {
		pr.Decline(obstacle.Type, types.ExprString(target))
	}
	buffer := pr.Operand(target)
	if isBufio(t) && !pr.writesAlike(call.Node().(*ast.CallExpr)) {
		pr.writeOnce(call, target)
		return
	}
	if call.ParentEdgeKind() != edge.ExprStmt_X || !index.Listed(call.Parent()) || !pr.divisible(target) {
		pr.Replace(call.Node(), buffer+".WriteString("+pr.Concat(pr.pieces)+")")
		return
	}
	spare := !strings.HasSuffix(index.TypeName(t), "strings.Builder") && pr.Allows(pr.Pos, "go1.21")
	var lines []string
	for _, piece := range pr.pieces {
		lines = append(lines, pr.Write(buffer, piece, spare))
	}
	pr.Replace(call.Node(), strings.Join(lines, "\n"))
}

// writeOnce replaces a call with one of the same method of a *bufio.Writer that it
// reaches itself, for a writer underneath that may treat strings and bytes differently.
func (pr printing) writeOnce(call inspector.Cursor, target ast.Expr) {
	buffer := pr.Operand(target)
	if call != pr.call {
		pr.Replace(call.Node(), buffer+".WriteString("+pr.Concat(pr.pieces)+")")
		return
	}
	pr.Require(pr.Pos, "go1.18")
	if !pr.Pure(target) {
		pr.Decline(obstacle.Effects, types.ExprString(target))
	}
	pr.Replace(call.Node(), buffer+".Write("+pr.appended(buffer+".AvailableBuffer()")+")")
}

func isBufio(t types.Type) bool { return strings.TrimPrefix(index.TypeName(t), "*") == "bufio.Writer" }

// divisible reports whether nobody could tell if the pieces reached target one
// by one: no operand looks at target, and a panic shows no part of the output.
func (pr printing) divisible(target ast.Expr) bool {
	if !pr.Pure(target) {
		return false
	}
	d, local := pr.Declaration(pr.Var(target))
	private := local && !d.Value.Valid() && !pr.Captured(d.Var) && !index.Has(index.Func(pr.call), (*ast.DeferStmt)(nil)) &&
		!slices.ContainsFunc(pr.Uses(d.Var), func(use inspector.Cursor) bool {
			return use.ParentEdgeKind() != edge.SelectorExpr_X && !strings.HasPrefix(pr.Callee(use.Parent().Parent().Node()), "fmt.F")
		})
	for i, piece := range pr.pieces {
		if piece.Arg == nil {
			continue
		}
		mentions := slices.ContainsFunc(pr.Objects(piece.Arg), func(obj types.Object) bool { return obj == pr.Var(target) })
		// Bytes may be the target's own.
		if mentions || piece.IsBytes() && !private || !pr.Pure(piece.Arg) || i > 0 && !private && !pr.Stable(piece.Arg) {
			return false
		}
	}
	return true
}

// nest replaces a call that appends the pieces to dst by one call for each, one inside the next.
func (pr printing) nest(dst ast.Expr) {
	// fmt.Appendf(p[:0], …) spares the tail of p if the whole does not fit.
	if _, resliced := ast.Unparen(dst).(*ast.SliceExpr); resliced {
		pr.Decline(obstacle.Aliased, types.ExprString(dst))
	}
	if !pr.Pure(dst) {
		pr.Decline(obstacle.Effects, types.ExprString(dst))
	}
	// The result of append would have the type of dst.
	if pr.Info.Types[dst].IsNil() || index.TypeName(pr.Info.TypeOf(dst)) != "[]byte" {
		pr.Decline(obstacle.Type, types.ExprString(dst))
	}
	if pr.call.ParentEdgeKind() == edge.ExprStmt_X {
		pr.Abandon()
	}
	pr.Replace(pr.call.Node(), pr.appended(pr.Text(dst)))
}

// appended returns an expression that appends the pieces to the bytes of another.
func (pr printing) appended(text string) string {
	const deepest = 3 // more calls within calls are hard to read
	if len(pr.pieces) > deepest {
		pr.Abandon()
	}
	for _, piece := range pr.pieces {
		// fmt.Appendf(p, "<%s", p[1:]) could overwrite its operand before reading it.
		if piece.IsBytes() {
			pr.Decline(obstacle.Aliased, types.ExprString(piece.Arg))
		}
		// An operand that panics would leave the earlier pieces written.
		if piece.Arg != nil && !pr.Stable(piece.Arg) {
			pr.Decline(obstacle.Order, types.ExprString(piece.Arg))
		}
		text = pr.Append(text, piece)
	}
	return text
}

// intoSlice handles p = append(p, fmt.Sprintf(…)...).
func (pr printing) intoSlice() bool {
	outer := pr.call.Parent()
	if pr.call.ParentEdgeKind() == edge.CallExpr_Args && index.TypeName(pr.TypeOf(outer)) == "[]byte" {
		if _, ok := pr.Conversion(outer.Node().(ast.Expr)); ok {
			outer = outer.Parent()
		}
	}
	call, ok := outer.Node().(*ast.CallExpr)
	if !ok || !pr.appendsBytes(call) || call.Args[1].Pos() > pr.Pos {
		return false
	}
	v := pr.TargetVar(outer)
	if v == nil || v != pr.Var(call.Args[0]) || !index.Listed(outer.Parent()) || len(outer.Parent().Node().(*ast.AssignStmt).Lhs) > 1 {
		return false
	}
	var lines []string
	for i, piece := range pr.pieces {
		if piece.Arg != nil && (piece.IsBytes() || !pr.Pure(piece.Arg) || i > 0 && (!pr.Stable(piece.Arg) || slices.Contains(pr.Objects(piece.Arg), types.Object(v)))) {
			return false
		}
		lines = append(lines, v.Name()+" = "+pr.Append(v.Name(), piece))
	}
	pr.Replace(outer.Parent().Node(), strings.Join(lines, "\n"))
	return true
}
