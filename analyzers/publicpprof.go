package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
)

func publicPprofRule() *analysis.Analyzer {
	return newRule("publicpprof", `profiles served to the whole network

Serve the application from its own http.ServeMux, and the default one on localhost only.`, publicPprof)
}

// publicPprof finds the default mux, on which importing net/http/pprof registers
// its handlers, served at a constant address that is not the loopback one.
func publicPprof(p *pass) {
	if !slices.ContainsFunc(p.Types.Imports(), func(pkg *types.Package) bool { return pkg.Path() == "net/http/pprof" }) {
		return
	}
	check := func(at ast.Node, address, handler ast.Expr) {
		isDefault := handler == nil || p.Info.Types[handler].IsNil() || strings.HasSuffix(types.ExprString(handler), ".DefaultServeMux")
		if addr, ok := p.String(address); ok && isDefault && !loopback(addr) {
			p.advise(at, kindExposure, fmt.Sprintf("net/http/pprof lets anyone who can reach %q profile this program and read its command line", addr))
		}
	}
	for _, c := range p.Calls("net/http.ListenAndServe", "net/http.ListenAndServeTLS") {
		args := c.Node().(*ast.CallExpr).Args
		check(c.Node(), args[0], args[len(args)-1])
	}
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil)) {
		lit := c.Node().(*ast.CompositeLit)
		if index.TypeName(p.Info.TypeOf(lit)) != "net/http.Server" || p.assignsField("net/http.Server", "Handler") {
			continue
		}
		fields := map[string]ast.Expr{}
		for _, e := range lit.Elts {
			if pair, ok := e.(*ast.KeyValueExpr); ok {
				fields[types.ExprString(pair.Key)] = pair.Value
			}
		}
		check(lit, fields["Addr"], fields["Handler"])
	}
}

func loopback(addr string) bool {
	return strings.HasPrefix(addr, "localhost:") || strings.HasPrefix(addr, "127.") || strings.HasPrefix(addr, "[::1]:")
}
