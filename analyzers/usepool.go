package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func usePoolRule() *analysis.Analyzer {
	return newRule("usepool", `a large scratch object made for every request or iteration

Reuse it. In a loop, make one and Reset it; across goroutines, keep pointers to them in a sync.Pool.`, usePool)
}

// largeBuffer is the size of io.Copy's buffer, and of the largest size class.
const largeBuffer = 32 << 10

// usePool finds compressors, which hold hundreds of kilobytes of tables, and
// large buffers, where they are made in a loop or by an HTTP handler.
func usePool(p *pass) {
	for _, c := range p.Calls(
		"compress/flate.NewWriter", "compress/gzip.NewWriter", "compress/gzip.NewWriterLevel",
		"compress/zlib.NewWriter", "compress/zlib.NewWriterLevel",
	) {
		name := strings.TrimPrefix(p.Callee(c.Node()), "compress/")
		switch {
		case p.repeated(c):
			p.advise(c.Node(), kindAllocation, name+" allocates a compressor's tables on every iteration")
		case p.inHandler(c):
			p.advise(c.Node(), kindAllocation, name+" allocates a compressor's tables for every request")
		}
	}
	for _, c := range p.Calls("make") {
		call := c.Node().(*ast.CallExpr)
		if len(call.Args) < 2 || index.TypeName(p.Info.TypeOf(call)) != "[]byte" || !p.inHandler(c) {
			continue
		}
		if size, ok := p.Int(call.Args[len(call.Args)-1]); ok && size >= largeBuffer {
			p.advise(call, kindAllocation, fmt.Sprintf("a buffer of %d KiB is made and cleared for every request", size>>10))
		}
	}
}

// inHandler reports whether c is in a function that serves an HTTP request.
func (p *pass) inHandler(c inspector.Cursor) bool {
	var t types.Type
	if fn := index.Func(c); fn.Valid() {
		switch fn := fn.Node().(type) {
		case *ast.FuncDecl:
			t = p.Info.TypeOf(fn.Name)
		case *ast.FuncLit:
			t = p.Info.TypeOf(fn)
		}
	}
	sig, ok := t.(*types.Signature)
	return ok && sig.Params().Len() == 2 && index.TypeName(sig.Params().At(0).Type()) == "net/http.ResponseWriter" &&
		index.TypeName(sig.Params().At(1).Type()) == "*net/http.Request"
}
