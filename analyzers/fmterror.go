package analyzers

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/printf"
)

func fmtErrorRule() *analysis.Analyzer {
	return newRule("fmterror", `make a frequent error without fmt

	fmt.Errorf("bad size %q", s)    =>    errors.New("bad size " + strconv.Quote(s))

Without %w, Errorf returns what errors.New does. The conditions are those of
fmtcall. Most errors are too rare for this to matter, so it needs a profile.`, fmtError)
}

func fmtError(p *pass) {
	for _, c := range p.Calls("fmt.Errorf") {
		call := c.Node().(*ast.CallExpr)
		pieces, ok := printf.Parse(p.Package, call, call.Args)
		if !ok || len(call.Args) == 1 || len(pieces) == 0 || len(pieces) > maxPieces || !index.Func(c).Valid() || !p.keepsOrder(c, pieces) {
			continue
		}
		// fmt.Errorf("%x", sha256.Sum256(b))
		if slices.ContainsFunc(pieces, p.unsliceable) {
			continue
		}
		fix := p.editor.Fix("Make the error with errors.New")
		fix.Replace(call, fix.Import(call.Pos(), "errors", "New")+"("+printf.Speller{Fix: fix, Pos: call.Pos()}.Concat(pieces)+")")
		p.suggest(call, kindFormatting, "fmt.Errorf parses a format and boxes its operands, though their types are known", fix)
	}
}
