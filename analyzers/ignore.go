package analyzers

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// ignoreDirective silences rules: "//whet:ignore RULE[,RULE...] [reason]". With
// no names, or with "all", it silences every rule.
const ignoreDirective = "//whet:ignore"

// wanted reports whether anybody wants to hear of d. Nobody does under an
// ignore comment, or of the speed of test code.
func wanted(driver *analysis.Pass, d analysis.Diagnostic) bool {
	if d.Category != KindBenchmark && inTestFile(driver.Fset, d.Pos) {
		return false
	}
	return !slices.ContainsFunc(driver.Files, func(file *ast.File) bool {
		return file.FileStart <= d.Pos && d.Pos <= file.FileEnd && ignored(driver.Fset, file, driver.Analyzer.Name, d.Pos)
	})
}

func inTestFile(fset *token.FileSet, pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(fset.Position(pos).Filename, "_test.go")
}

// ignored reports whether a directive for rule covers pos. One that follows
// code covers its own line. One that stands alone covers the statement or
// declaration below it, or the whole file if it precedes the package clause.
func ignored(fset *token.FileSet, file *ast.File, rule string, pos token.Pos) bool {
	line := func(pos token.Pos) int { return fset.Position(pos).Line }
	for _, group := range file.Comments {
		if !slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return silences(c.Text, rule) }) {
			continue
		}
		if group.Pos() < file.Package || line(group.Pos()) == line(pos) {
			return true
		}
		trailing, covers := false, false
		for n := range ast.Preorder(file) {
			switch n.(type) {
			case *ast.CommentGroup, *ast.Comment:
				continue
			}
			if n.Pos() < group.Pos() && (line(n.Pos()) == line(group.Pos()) || line(n.End()) == line(group.Pos())) {
				trailing = true
			}
			if line(n.Pos()) == line(group.End())+1 && n.Pos() <= pos && pos < n.End() {
				covers = true
			}
		}
		if covers && !trailing {
			return true
		}
	}
	return false
}

func silences(comment, rule string) bool {
	if !strings.HasPrefix(comment, ignoreDirective) {
		return false
	}
	words := strings.Fields(comment)
	if words[0] != ignoreDirective {
		return false
	}
	return len(words) == 1 || words[1] == "all" || slices.Contains(strings.Split(words[1], ","), rule)
}
