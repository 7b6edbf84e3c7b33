package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/source"
)

// A Match is a place where a rule applies. Its lines are those of the files as
// the patch given to [Find] leaves them.
type Match struct {
	Rule     string
	Kind     finding.Kind
	Package  string // import path
	File     string
	Line     int
	Column   int
	Function string // empty at package level
	Source   string // the text of the line
	Reason   string // what is slow here, and why
	Advice   string // what to do; of a rewrite, what it does

	Assumption     string            // of a suggestion: what must be true for the rewrite to be right
	RestrictsInput bool              // that assumption rules out some values
	Obstacle       obstacle.Obstacle // of a decline: what stopped the rule

	// Cost holds the lines, callees included, whose cost the rule addresses.
	Cost []patch.Span
	// Reach holds the declarations that the rewrite edits. Code that never
	// enters them is not affected by it.
	Reach []patch.Span

	edits map[string]fileEdit
}

// Fixable reports whether m has a rewrite for [Match.Apply].
func (m Match) Fixable() bool { return len(m.edits) > 0 }

// Finding returns m as a finding with no measured cost.
func (m Match) Finding() finding.Finding {
	f := finding.Finding{
		Kind: m.Kind, File: m.File, Line: m.Line, Function: m.Function, Source: m.Source,
		Summary: m.Reason, Reason: m.Reason + ".", Advice: strings.TrimSuffix(m.Advice, ".") + ".",
	}
	if m.Fixable() {
		f.Fix = m.Rule
	}
	return f
}

// Costs reports whether a line is among those whose cost m addresses.
func (m Match) Costs(file string, line int) bool {
	return slices.ContainsFunc(m.Cost, func(s patch.Span) bool { return s.Contains(file, line) })
}

// newMatch describes a diagnostic. text returns the bytes that a file was parsed from.
func newMatch(pkg *packages.Package, rule *analysis.Analyzer, d analysis.Diagnostic, text func(string) []byte) Match {
	at := pkg.Fset.Position(d.Pos)
	_, advice, _ := strings.Cut(rule.Doc, "\n\n")
	m := Match{
		Rule: rule.Name, Kind: finding.Kind(d.Category), Package: pkg.PkgPath,
		File: at.Filename, Line: at.Line, Column: at.Column,
		Function: functionName(declarationAt(pkg, d.Pos)),
		Source:   source.Line(text(at.Filename), at.Line),
		Reason:   fromCgo(d.Message), Advice: strings.Join(strings.Fields(advice), " "),
	}
	for _, r := range d.Related {
		m.Cost = append(m.Cost, spanOf(pkg.Fset, r.Pos, r.End))
	}
	if len(d.SuggestedFixes) == 0 {
		return m
	}
	fix := d.SuggestedFixes[0]
	m.Advice, m.edits = fromCgo(fix.Message), make(map[string]fileEdit)
	for _, e := range fix.TextEdits {
		file := pkg.Fset.File(e.Pos)
		name := file.Name()
		edit := udiff.Edit{Start: file.Offset(e.Pos), End: file.Offset(max(e.Pos, e.End)), New: string(e.NewText)}
		if translated := text(name); byCgo(translated) {
			var ok bool
			if name, edit, ok = untranslate(file, edit, translated, text); !ok {
				m.edits, m.Reach = nil, nil // a person can still follow the advice
				return m
			}
		}
		if edits := m.edits[name].edits; !slices.Contains(edits, edit) {
			m.edits[name] = fileEdit{text(name), append(edits, edit)}
		}
		if decl := declarationAt(pkg, e.Pos); decl != nil {
			m.Reach = append(m.Reach, spanOf(pkg.Fset, decl.Pos(), decl.End()))
		}
	}
	return m
}

func spanOf(fset *token.FileSet, pos, end token.Pos) patch.Span {
	start := fset.Position(pos)
	return patch.Span{File: start.Filename, First: start.Line, Last: max(start.Line, fset.Position(end).Line)}
}

// declarationAt returns the top-level declaration that holds pos, or nil.
func declarationAt(pkg *packages.Package, pos token.Pos) ast.Decl {
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if decl.Pos() <= pos && pos < decl.End() {
				return decl
			}
		}
	}
	return nil
}

func functionName(decl ast.Decl) string {
	fn, ok := decl.(*ast.FuncDecl)
	if !ok {
		return ""
	}
	return source.DeclaredName(fn)
}

// inSourceOrder sorts matches, and drops advice about a map where a rewrite
// already deals with it.
func inSourceOrder(matches []Match) []Match {
	type site struct {
		file string
		line int
	}
	rewritten := make(map[site]bool)
	for _, m := range matches {
		if m.Fixable() {
			rewritten[site{m.File, m.Line}] = true
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool {
		return !m.Fixable() && m.Kind == finding.MapAccess && rewritten[site{m.File, m.Line}]
	})
	slices.SortStableFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return matches
}
