package analyzers

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/printf"
	"github.com/whet/whet/analyzers/obstacle"
)

func fmtErrorRule() *analysis.Analyzer {
	return newRule("fmterror", `make a frequent error without fmt

	fmt.Errorf("bad size %q", s)    =>    errors.New("bad size " + strconv.Quote(s))

Without %w, Errorf returns what errors.New does. The conditions are those of
fmtcall. Most errors are too rare for this to matter, so it needs a profile.`, fmtError)
}

func fmtError(p *pass) {
	for _, c := range p.Calls("fmt.Errorf", "fmt.Sprintf") {
		call := c.Node().(*ast.CallExpr)
		wrapped := p.Callee(call) == "fmt.Sprintf"
		if wrapped && !p.passedTo(c, "errors.New") || len(call.Args) == 1 || !index.Func(c).Valid() {
			continue
		}
		p.consider(call, kindFormatting)
		fix := p.editor.Fix("Make the error with errors.New")
		pieces := p.pieces(c, fix, printf.Guess{})
		// fmt.Errorf("%x", sha256.Sum256(b))
		if slices.ContainsFunc(pieces, p.unsliceable) {
			fix.Decline(obstacle.Order, "the operands")
		}
		text := printf.NewSpeller(fix, c, printf.Guess{}).Concat(pieces)
		if !wrapped {
			text = fix.Import(call.Pos(), "errors", "New") + "(" + text + ")"
		}
		fix.Replace(call, text)
		p.suggest(call, kindFormatting, p.Callee(call)+" parses a format and boxes its operands, though their types are known", fix)
	}
}
