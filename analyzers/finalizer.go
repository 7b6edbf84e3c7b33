package analyzers

import (
	"go/ast"

	"golang.org/x/tools/go/analysis"
)

func finalizerRule() *analysis.Analyzer {
	return newRule("finalizer", `a finalizer

Release the resource in a Close method. As a safety net, runtime.AddCleanup (Go 1.24) does not keep the object alive.`, finalizer)
}

func finalizer(p *pass) {
	for _, c := range p.Calls("runtime.SetFinalizer") {
		// A nil finalizer removes one.
		if call := c.Node().(*ast.CallExpr); len(call.Args) == 2 && !p.Info.Types[call.Args[1]].IsNil() {
			p.advise(call, kindGCPressure, "a finalizer keeps its object, and all that it points to, alive for an extra collection")
		}
	}
}
