package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

const (
	usualParts = 8  // the room that is reserved where the code does not say how many it expects
	maxParts   = 32 // beyond which clearing the room costs more than an allocation
)

// onStack appends the parts to a slice whose constant capacity lets it stay on the stack.
func (s cutting) onStack() bool {
	// The helpers themselves leave odd cases to package strings.
	if s.passedTo(s.c, "append") {
		return false
	}
	uses := []inspector.Cursor{s.c}
	if v := s.TargetVar(s.c); v != nil {
		if def, _ := s.Def(v); !index.IsLocal(v) || def.Parent() != s.c.Parent() || s.Captured(v) {
			return s.decline(obstacle.Escapes, v.Name())
		}
		uses = s.Uses(v)
	}
	indexed, room, exact := false, int64(0), false
	for _, use := range uses {
		// parts[1:] can reach no further than parts, so the capacity stays unseen.
		if rest, ok := use.Parent().Node().(*ast.SliceExpr); ok && rest.High == nil {
			use = use.Parent()
		}
		switch {
		case use.ParentEdgeKind() == edge.IndexExpr_X && s.Access(use.Parent()) != index.Addressed:
			indexed, room = true, max(room, s.part(use)+1)
		case s.passedTo(use, "len"):
			if test, ok := use.Parent().Parent().Node().(*ast.BinaryExpr); ok {
				n, constant := s.Int(test.Y)
				room, exact = max(room, n), exact || constant && (test.Op == token.EQL || test.Op == token.NEQ) && n > 1
			}
		case use.ParentEdgeKind() != edge.RangeStmt_X && !s.passedTo(use, "strings.Join"):
			return s.decline(obstacle.Escapes, "the slice of parts")
		}
	}
	// Parts that are only ranged over are for splitseq.
	if !indexed {
		return false
	}
	if !exact {
		room = max(room, usualParts)
	}
	if s.limit > 0 {
		room = s.limit
	}
	if room > maxParts {
		return s.decline(obstacle.NoGain, "so many parts")
	}
	pos := s.call.Pos()
	s.fix.Replace(s.call.Fun, s.appender())
	s.fix.Insert(s.call.Lparen+1, fmt.Sprintf("%s([]%s, 0, %d), ", s.fix.Builtin(pos, "make"), s.fix.Builtin(pos, "string"), room))
	return true
}

// appender declares the helper that stands for the call.
func (s cutting) appender() string {
	switch len(s.call.Args) {
	case 1:
		s.fix.Require(s.call.Pos(), "go1.24")
		return s.fix.Helper(s.c, "appendFields", `// $name is strings.Fields into a slice of the caller's, which can be on its stack.
func $name(fields []string, s string) []string {
	for field := range ${strings.FieldsSeq}(s) {
		fields = append(fields, field)
	}
	return fields
}`)
	case 2:
		return s.fix.Helper(s.c, "appendSplit", `// $name is strings.Split into a slice of the caller's, which can be on its stack.
func $name(parts []string, s, sep string) []string {
	if sep == "" {
		return append(parts, ${strings.Split}(s, sep)...)
	}
	for i := ${strings.Index}(s, sep); i >= 0; i = ${strings.Index}(s, sep) {
		parts, s = append(parts, s[:i]), s[i+len(sep):]
	}
	return append(parts, s)
}`)
	}
	return s.fix.Helper(s.c, "appendSplitN", `// $name is strings.SplitN into a slice of the caller's, which can be on its stack.
func $name(parts []string, s, sep string, n int) []string {
	if sep == "" || n <= 0 {
		return append(parts, ${strings.SplitN}(s, sep, n)...)
	}
	for ; n > 1; n-- {
		i := ${strings.Index}(s, sep)
		if i < 0 {
			break
		}
		parts, s = append(parts, s[:i]), s[i+len(sep):]
	}
	return append(parts, s)
}`)
}
