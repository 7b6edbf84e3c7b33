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
// Generated and vendored files get no diagnostics. Each rule also returns a
// [Result], with the places that it declined and the rewrites that need a
// person's consent.
package analyzers

import (
	"fmt"
	"reflect"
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
		regexpScanRule(),
		hoistTableRule(),
		builderRule(),
		splitSeqRule(),
		splitCutRule(),
		joinPartsRule(),
		fmtCallRule(),
		reuseBufferRule(),
		preallocRule(),
		conversionRule(),
		mapSwitchRule(),
		sliceInsertRule(),
		sliceSortRule(),
		rangeCopyRule(),
		earlyExitRule(),
		cheapFirstRule(),
		relookupRule(),
		hoistLoopRule(),
		recomputeRule(),
		deferComputeRule(),
		readyFirstRule(),
		headIndexRule(),
		sortKeysRule(),
		fuseLoopRule(),
		unescapedRule(),
		knownTypeRule(),
		cheapCallRule(),
		byteWalkRule(),
		byteTableRule(),
		coldCopyRule(),
		lazyArgsRule(),
		appendStyleRule(),
		byValueRule(),
		boxOnceRule(),
		memoizeRule(),
		denseTableRule(),
		scanSetRule(),
		smallMapRule(),
		mapFieldRule(),
		batchAllocRule(),
		poolRule(),
		guessCapRule(),
		inlineFastRule(),
		typeGuardRule(),
		fmtErrorRule(),
		lazyErrorRule(),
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

	result    *Result
	candidate analysis.Diagnostic // see consider
}

func newRule(name, doc string, run func(*pass)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       name,
		Doc:        doc,
		Requires:   []*analysis.Analyzer{index.Analyzer},
		ResultType: reflect.TypeFor[*Result](),
		Run: func(driver *analysis.Pass) (_ any, err error) {
			// A bug in one rule should not take down a driver that has other work to do.
			defer func() {
				if r := recover(); r != nil {
					err = fmt.Errorf("internal error in rule %s: %v\n%s", name, r, debug.Stack())
				}
			}()
			pkg := driver.ResultOf[index.Analyzer].(*index.Package)
			p := &pass{Package: pkg, driver: driver, editor: edit.New(pkg), result: new(Result)}
			run(p)
			return p.result, nil
		},
	}
}

// newStreamRule makes a rule that can follow an open file into other packages.
func newStreamRule(name, doc string, run func(*pass)) *analysis.Analyzer {
	rule := newRule(name, doc, run)
	rule.Requires = append(rule.Requires, stream.Analyzer)
	return rule
}
