// Package analyzers holds whet's performance rules as [analysis.Analyzer]
// values, for use in any driver. The rules read code and know nothing of
// profiles.
//
// Every diagnostic follows the same conventions:
//
//   - Category names the kind of cost, such as "small-io" or "formatting".
//   - Related lists the source ranges that carry that cost, callees included.
//     A driver that has a profile can rank diagnostics by the samples whose
//     stacks pass through those ranges.
//   - SuggestedFixes holds one rewrite, or none if the rule only gives advice.
//     A rewrite is offered only where types and syntax show that it keeps the
//     program's behaviour. It adds the imports that it needs; the driver removes
//     those left unused and formats the file, as go fix does.
//
// Generated and vendored files get no diagnostics.
package analyzers

import (
	"fmt"
	"go/ast"
	"runtime/debug"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
)

// All returns every rule. Where two rewrites overlap, the earlier rule's is
// usually worth more.
func All() []*analysis.Analyzer {
	return slices.Concat(rewriteRules(), adviceRules(), benchmarkRules())
}

func rewriteRules() []*analysis.Analyzer {
	return []*analysis.Analyzer{
		bufferReadRule(),
		bufferWriteRule(),
		bufferStdoutRule(),
		hoistRegexpRule(),
		hoistTableRule(),
		builderRule(),
		splitSeqRule(),
		splitCutRule(),
		fmtCallRule(),
		reuseBufferRule(),
		preallocRule(),
		conversionRule(),
		mapSwitchRule(),
		sliceInsertRule(),
		sliceSortRule(),
		rangeCopyRule(),
		guessCapRule(),
		fmtErrorRule(),
	}
}

// The kinds of cost that the rewrites remove.
const (
	kindAllocation    = "allocation"
	kindCompute       = "compute"
	kindConversion    = "conversion"
	kindFormatting    = "formatting"
	kindMapAccess     = "map-access"
	kindMapGrowth     = "map-growth"
	kindRegexpCompile = "regexp-compile"
	kindSliceGrowth   = "slice-growth"
	kindSmallIO       = "small-io"
	kindSorting       = "sorting"
	kindStringConcat  = "string-concat"
)

// A pass is one rule's run over one package.
type pass struct {
	*index.Package
	driver *analysis.Pass
	editor *edit.Editor
}

func newRule(name, doc string, run func(*pass)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:     name,
		Doc:      doc,
		Requires: []*analysis.Analyzer{index.Analyzer},
		Run: func(driver *analysis.Pass) (_ any, err error) {
			// A bug in one rule should not take down a driver that has other work to do.
			defer func() {
				if r := recover(); r != nil {
					err = fmt.Errorf("internal error in rule %s: %v\n%s", name, r, debug.Stack())
				}
			}()
			pkg := driver.ResultOf[index.Analyzer].(*index.Package)
			run(&pass{Package: pkg, driver: filtered(driver), editor: edit.New(pkg)})
			return nil, nil
		},
	}
}

// newStreamRule makes a rule that can follow an open file into other packages.
func newStreamRule(name, doc string, run func(*pass)) *analysis.Analyzer {
	rule := newRule(name, doc, run)
	rule.Requires = append(rule.Requires, stream.Analyzer)
	return rule
}

// advise reports a match that has no rewrite. The cost lies in the given
// nodes, or in at itself if there are none.
func (p *pass) advise(at ast.Node, kind, message string, cost ...ast.Node) {
	if p.Editable(at.Pos()) {
		p.driver.Report(diagnostic(at, kind, message, cost))
	}
}

// suggest reports a match with its rewrite, unless the rewrite had to give up.
func (p *pass) suggest(at ast.Node, kind, message string, fix *edit.Fix, cost ...ast.Node) {
	if suggested, ok := fix.Done(); ok {
		d := diagnostic(at, kind, message, cost)
		d.SuggestedFixes = []analysis.SuggestedFix{suggested}
		p.driver.Report(d)
	}
}

func diagnostic(at ast.Node, kind, message string, cost []ast.Node) analysis.Diagnostic {
	if len(cost) == 0 {
		cost = []ast.Node{at}
	}
	d := analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: kind, Message: message}
	for _, n := range cost {
		d.Related = append(d.Related, analysis.RelatedInformation{Pos: n.Pos(), End: n.End(), Message: "the cost is here"})
	}
	return d
}
