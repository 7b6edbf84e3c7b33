package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
)

func noTimeoutRule() *analysis.Analyzer {
	return newRule("notimeout", `an HTTP client or server that waits for ever

Give a client a Timeout, or its requests a context with a deadline. Give an http.Server a ReadHeaderTimeout.`, noTimeout)
}

func noTimeout(p *pass) {
	const (
		clientRisk = " has no timeout, so a stalled server holds a goroutine and a connection for ever"
		serverRisk = " has no read timeout, so a stalled client holds a goroutine and a connection for ever"
	)
	for _, c := range p.Calls("net/http.ListenAndServe", "net/http.ListenAndServeTLS") {
		if addr, ok := p.String(c.Node().(*ast.CallExpr).Args[0]); !ok || !loopback(addr) {
			p.advise(c.Node(), kindGoroutineLeak, strings.TrimPrefix(p.Callee(c.Node()), "net/")+serverRisk)
		}
	}
	clientsLimited := p.assignsField("net/http.Client", "Timeout", "Transport")
	if !clientsLimited {
		for _, c := range p.Calls("net/http.Get", "net/http.Head", "net/http.Post", "net/http.PostForm") {
			p.advise(c.Node(), kindGoroutineLeak, strings.TrimPrefix(p.Callee(c.Node()), "net/")+clientRisk)
		}
	}
	clientsLimited = clientsLimited || len(p.Calls("net/http.NewRequestWithContext", "(*net/http.Request).WithContext")) > 0
	serversLimited := p.assignsField("net/http.Server", "ReadTimeout", "ReadHeaderTimeout")
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil)) {
		lit := c.Node().(*ast.CompositeLit)
		switch index.TypeName(p.Info.TypeOf(lit)) {
		case "net/http.Client":
			// A transport may have timeouts of its own.
			if !clientsLimited && !setsField(lit, "Timeout", "Transport") {
				p.advise(lit.Type, kindGoroutineLeak, "this http.Client"+clientRisk)
			}
		case "net/http.Server":
			if !serversLimited && !setsField(lit, "ReadTimeout", "ReadHeaderTimeout") {
				p.advise(lit.Type, kindGoroutineLeak, "this http.Server"+serverRisk)
			}
		}
	}
}

// setsField reports whether lit gives one of the fields a value. An element of
// a larger literal, which has no type of its own to point at, counts as doing so.
func setsField(lit *ast.CompositeLit, names ...string) bool {
	return lit.Type == nil || slices.ContainsFunc(lit.Elts, func(e ast.Expr) bool {
		pair, ok := e.(*ast.KeyValueExpr)
		return !ok || slices.Contains(names, types.ExprString(pair.Key))
	})
}

// assignsField reports whether the package assigns to one of a type's fields.
func (p *pass) assignsField(typeName string, names ...string) bool {
	for c := range p.Root.Preorder((*ast.SelectorExpr)(nil)) {
		sel := c.Node().(*ast.SelectorExpr)
		if slices.Contains(names, sel.Sel.Name) && storedTo(c) && p.Info.Selections[sel] != nil &&
			strings.TrimPrefix(index.TypeName(p.Info.TypeOf(sel.X)), "*") == typeName {
			return true
		}
	}
	return false
}
