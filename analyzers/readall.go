package analyzers

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func readAllRule() *analysis.Analyzer {
	return newRule("readall", `a whole stream read into memory, to be used once from start to end

Stream it: io.Copy into a writer or a hash, a bufio.Scanner for lines, or pass on the reader itself.`, readAll)
}

func readAll(p *pass) {
	for _, c := range p.Calls("io.ReadAll", "io/ioutil.ReadAll", "os.ReadFile", "io/ioutil.ReadFile") {
		v := p.holder(c)
		if v == nil || v.IsField() {
			continue
		}
		name := strings.TrimPrefix(p.Callee(c.Node()), "io/")
		// A constant name is a file that the author knows, such as one under /proc.
		if _, known := p.String(c.Node().(*ast.CallExpr).Args[0]); known {
			continue
		}
		if refs := p.references(v); len(refs) == 1 && index.Loop(refs[0]) == index.Loop(c) {
			if purpose := p.streamingUse(refs[0]); purpose != "" {
				p.advise(c.Node(), kindRetainedMemory, name+" holds all of its input in memory, only to "+purpose, c.Node(), refs[0].Node())
			}
		}
	}
}

// streamingUse says what is done with the bytes at c, if a stream would serve.
// Decoding JSON is not among these: a json.Decoder buffers a whole value too.
func (p *pass) streamingUse(c inspector.Cursor) string {
	if c.ParentEdgeKind() != edge.CallExpr_Args {
		return ""
	}
	call := c.Parent().Node().(*ast.CallExpr)
	switch name := p.Callee(call); {
	case p.Info.Types[call.Fun].IsType():
		return p.streamingUse(c.Parent())
	case strings.HasPrefix(name, "crypto/") && strings.Contains(name, ".Sum"), name == "hash/crc32.ChecksumIEEE":
		return "hash it"
	case strings.HasSuffix(name, ").Write"):
		return "write it out"
	case name == "bytes.NewReader", name == "strings.NewReader":
		// Reading it all is the way to get a stream that can seek.
		if p.passedTo(c.Parent(), "bufio.NewScanner", "bufio.NewReader", "io.Copy", "encoding/csv.NewReader", "compress/gzip.NewReader") {
			return "read it again"
		}
	case name == "strings.Split", name == "bytes.Split", name == "strings.SplitSeq", name == "bytes.SplitSeq":
		if sep, _ := p.String(p.unconverted(call.Args[1])); sep == "\n" && c.Parent().ParentEdgeKind() == edge.RangeStmt_X {
			return "go through its lines"
		}
	}
	return ""
}
