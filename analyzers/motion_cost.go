package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
)

// Rough costs, in units of a comparison of two integers. They only choose what is worth measuring.
const (
	comparisonCost = 1
	indirectCost   = 4  // of comparing two strings or two interfaces
	lookupCost     = 10 // of a look-up in a map, or a call of a library: the least that is worth a variable
	allocationCost = 20
)

// costOf estimates what evaluating the code at c costs.
func (p *pass) costOf(c inspector.Cursor) int { return p.costWithin(c, 0) }

func (p *pass) costWithin(code inspector.Cursor, depth int) (cost int) {
	code.Inspect(nil, func(c inspector.Cursor) bool {
		if e, ok := c.Node().(ast.Expr); ok && p.Info.Types[e].Value != nil {
			return false
		}
		cost += p.ownCost(c, depth)
		_, literal := c.Node().(*ast.FuncLit)
		return !literal
	})
	return cost
}

// ownCost is the cost of one operation, without its operands.
func (p *pass) ownCost(c inspector.Cursor, depth int) int {
	switch n := c.Node().(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return allocationCost
	case *ast.IndexExpr:
		if isMap(index.Core(p.Info.TypeOf(n.X))) {
			return lookupCost
		}
	case *ast.UnaryExpr:
		if _, literal := n.X.(*ast.CompositeLit); literal {
			return allocationCost
		}
	case *ast.CompositeLit:
		if t := index.Core(p.Info.TypeOf(n)); isMap(t) || isNilable(t) && len(n.Elts) > 0 {
			return allocationCost
		}
	case *ast.BinaryExpr:
		return p.operatorCost(n)
	case *ast.CallExpr:
		return p.callCost(c, depth)
	}
	return 0
}

func (p *pass) operatorCost(n *ast.BinaryExpr) int {
	x, y := p.Info.Types[n.X], p.Info.Types[n.Y]
	switch {
	case n.Op == token.ADD && index.Is(x.Type, types.IsString):
		return allocationCost
	case n.Op.Precedence() != token.EQL.Precedence():
		return 0
	case x.Value != nil || y.Value != nil || y.IsNil():
		return comparisonCost
	case types.IsInterface(x.Type) && types.IsInterface(y.Type) && !types.Identical(x.Type, y.Type): // one is converted first
		return lookupCost
	case !index.Is(x.Type, types.IsNumeric|types.IsBoolean) && !isPointer(x.Type):
		return indirectCost
	}
	return comparisonCost
}

func (p *pass) callCost(c inspector.Cursor, depth int) int {
	call := c.Node().(*ast.CallExpr)
	if x, ok := p.Conversion(call); ok {
		from, to := p.Info.TypeOf(x), p.Info.TypeOf(call)
		if index.Is(from, types.IsString) != index.Is(to, types.IsString) && !types.IsInterface(to) && !index.Is(from, types.IsInteger) && p.Info.Types[x].Value == nil {
			return lookupCost
		}
		return 0
	}
	const maxDepth = 2
	if fn, ok := p.Called(c); ok && depth < maxDepth {
		return p.costWithin(index.Body(fn), depth+1)
	}
	switch callee := typeutil.Callee(p.Info, call).(type) {
	case *types.Builtin:
		if name := callee.Name(); name == "make" || name == "new" || name == "append" {
			return allocationCost
		}
		return 0
	case *types.Func:
		if isTrivial(callee) {
			return indirectCost
		}
	}
	return allocationCost
}

// isTrivial reports whether a function of another package is likely to be a few instructions.
func isTrivial(fn *types.Func) bool {
	among := func(names string) bool { return slices.Contains(strings.Fields(names), fn.Name()) }
	sig := fn.Signature()
	switch {
	case fn.Pkg() == nil:
		return false
	case fn.Pkg().Path() == "reflect":
		return !among("Interface FieldByName FieldByNameFunc MapIndex MapKeys Method MethodByName Implements ConvertibleTo Convert DeepEqual Get Lookup New") &&
			(fn.Name() != "Field" || !types.IsInterface(sig.Recv().Type()))
	case slices.Contains([]string{"math/bits", "encoding/binary", "cmp", "unicode", "unicode/utf8", "image"}, fn.Pkg().Path()):
		return !among("RuneCount RuneCountInString Valid ValidString Read Write Size")
	case sig.Recv() != nil && sig.Params().Len() == 0 && sig.Results().Len() == 1 && index.Is(sig.Results().At(0).Type(), types.IsNumeric|types.IsBoolean):
		return true // an accessor, such as Len or IsDir
	}
	return among("Bytes HasPrefix HasSuffix Abs Floor Ceil Sqrt IsNaN IsInf Inf NaN")
}

// isComputation reports whether the node at c is a single value that is costly to find: a call, a look-up or a concatenation.
func (p *pass) isComputation(c inspector.Cursor) bool {
	e, ok := c.Node().(ast.Expr)
	if !ok || !p.Info.Types[e].IsValue() || p.Info.Types[e].Value != nil || isTuple(p.Info.TypeOf(e)) {
		return false
	}
	switch n := e.(type) {
	case *ast.CallExpr:
		if name := p.Callee(n); name == "make" || name == "new" || name == "append" || index.Delayed(c) {
			return false
		}
		if _, discarded := c.Parent().Node().(*ast.ExprStmt); discarded {
			return false
		}
	case *ast.IndexExpr:
		if p.Access(c) != index.Read {
			return false
		}
	case *ast.BinaryExpr:
		// A longer concatenation is made in one go.
		if _, longer := c.Parent().Node().(*ast.BinaryExpr); n.Op != token.ADD || longer && index.Is(p.TypeOf(c.Parent()), types.IsString) {
			return false
		}
	default:
		return false
	}
	return index.Stmt(c).Valid() && p.ownCost(c, 0) >= lookupCost && !index.Has(c, (*ast.FuncLit)(nil), (*ast.CompositeLit)(nil)) && !p.isFreeConversion(c)
}

// isFreeConversion reports whether c converts bytes where the compiler makes no copy: to compare them, or as a key.
func (p *pass) isFreeConversion(c inspector.Cursor) bool {
	if _, ok := p.Conversion(c.Node().(ast.Expr)); !ok {
		return false
	}
	switch parent := c.Parent().Node().(type) {
	case *ast.BinaryExpr, *ast.RangeStmt, *ast.SwitchStmt:
		return !isRunes(p.TypeOf(c))
	case *ast.IndexExpr:
		return parent.Index == c.Node()
	}
	return false
}

// spelledAlike is like Same, for expressions that may call the functions of the package.
func (p *pass) spelledAlike(a, b ast.Node) bool {
	return slices.Equal(p.Objects(a), p.Objects(b)) && p.editor.Text(a) == p.editor.Text(b)
}
