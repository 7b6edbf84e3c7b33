package cost

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

func (d *diagnoser) computeWords(c *cause) words {
	a := c.lead()
	if a.Callee != "" && !c.summed {
		return words{"Computation in " + calleeName(a), fmt.Sprintf("The time is spent computing in %s.%s", calleeName(a), inside(a)), d.libraryAdvice(a)}
	}
	if helper := a.Helpers.Top(); a.Helpers[helper] > c.CPU/2 {
		if w, ok := d.runtimeWords(source.Symbol(helper).Name(), a); ok {
			return w
		}
	}
	h := d.hotCodeOf(c)
	w := words{title: "Plain computation", reason: h.reason()}
	// The shapes that say most come first.
	for _, recognise := range []func() (advice, bool){h.recursion, h.columnWalk, h.search, h.lateExit, h.invariantCall, h.byteScan, h.dispatch, h.division} {
		if found, ok := recognise(); ok {
			w.advice = found
			break
		}
	}
	switch writes, many := h.smallWrites(); {
	case many && w.advice.remedy != "":
		w.advice = w.advice.then("%s", writes.text)
	case many:
		w.advice = writes
	case w.advice.remedy == "":
		w.advice = h.fewerPasses()
	}
	return w
}

// runtimeWords is for a line whose time is in a function that the compiler called for it.
func (d *diagnoser) runtimeWords(helper string, a *attribute.Account) (words, bool) {
	c := d.codeAt(a.Place)
	switch {
	case hasPrefix(helper, "morestack", "newstack"):
		return words{"Stack growth", "The goroutine outgrows its stack at this call, and the runtime copies it to a larger one.",
			advise("keep-goroutines", "Keep goroutines for many tasks, since each new one grows its stack again; or recurse less, with smaller frames.")}, true
	case hasPrefix(helper, "assertE2I", "typeAssert", "interfaceSwitch", "getitab"):
		return words{"Type assertions", "An assertion to an interface type looks the type's methods up at run time.",
			advise("assert-once", "Assert to concrete types, or assert once and keep the result.")}, true
	case hasPrefix(helper, "gopanic", "deferproc", "deferreturn"):
		return words{"Defers and panics", "The runtime has to keep a list of deferred calls, as for a defer in a loop, or to unwind the stack for a panic.",
			advise("defer-outside-loop", "Move the loop's body to a function of its own, and return errors where failure is common. Its deferred calls then run at the end of each pass.")}, true
	case oneOf(helper, "memmove", "duffcopy", "typedmemmove"):
		return words{"Copying", "The time is spent copying memory.",
			adviseOn("copy-less", cmp.Or(c.operand("copy"), c.assigned()), "the data", "Copy less into %s: pass or keep a pointer, index instead of shifting elements, or move many at once. What is shared and not copied must not be changed by one holder alone.")}, true
	case strings.HasPrefix(helper, "memclr"):
		return words{"Zeroing", "The time is spent zeroing memory.",
			adviseOn("clear-less", cmp.Or(c.operand("clear"), c.assigned()), "the buffer", "Clear only the part of %s that was used, or make it smaller.")}, true
	case oneOf(helper, "memeqbody", "memequal", "cmpbody", "cmpstring"):
		if found, ok := (hotCode{diagnoser: d, code: c}).search(); ok {
			return words{"Comparing", "The time is spent comparing strings or bytes.", found}, true
		}
		return words{"Comparing", "The time is spent comparing strings or bytes.",
			advise("compare-less", "If the same strings are compared again and again, number them once and compare the numbers.")}, true
	}
	return words{}, false
}

// A hotCode is a function that computes, seen from the line in it that stands for the cause.
type hotCode struct {
	*diagnoser
	code
	*cause
	function string
}

func (d *diagnoser) hotCodeOf(c *cause) hotCode {
	return hotCode{diagnoser: d, code: d.codeAt(c.at), cause: c, function: d.locate(c.at, c.lead().Foreign).Function}
}

// within returns the share of the cause's time that is on a node's lines.
func (h hotCode) within(node ast.Node) float64 {
	first, last := h.outline.Span(node)
	var time float64
	for _, p := range h.parts {
		if first <= p.at.Line && p.at.Line <= last {
			time += p.time
		}
	}
	return ratio(time, h.lines().Sum())
}

// reason says how the function's time divides.
func (h hotCode) reason() string {
	reason := fmt.Sprintf("This is the computation of %s as a whole.", h.function)
	lines := h.lines()
	switch l, inLoop := h.innermost(); {
	case len(lines) == 1:
		reason = fmt.Sprintf("All the computation of %s is on this line.", h.function)
	case inLoop:
		reason = fmt.Sprintf("Of the computation in %s, %s is in %s, and %s on this line.", h.function, unit.Percent(h.within(l)), h.describe(l), unit.Percent(ratio(lines[h.at], lines.Sum())))
	case lines.Sum() > 0:
		reason = fmt.Sprintf("The computation in %s is spread over %d lines, with %s on this one.", h.function, len(lines), unit.Percent(lines[h.at]/lines.Sum()))
	}
	var callees attribute.Tally[string]
	for _, p := range h.parts {
		callees.Add(cmp.Or(p.helper, p.account.Callee), p.time)
	}
	const most, least = 3, 0.08
	var named []string
	for _, callee := range callees.Ranked() {
		if share := ratio(callees[callee], callees.Sum()); callee != "" && share >= least && len(named) < most {
			named = append(named, fmt.Sprintf("%s (%s)", short(callee), unit.Percent(share)))
		}
	}
	if len(named) > 0 {
		reason += " It includes the calls to " + strings.Join(named, ", ") + "."
	}
	return reason
}

// recursion recognises a function that calls itself more than once for a result, as
// in f(n-1) + f(n-2). One that is given fields or elements walks a tree, and meets each once.
func (h hotCode) recursion() (advice, bool) {
	if h.body == nil || h.code.function.Results == nil {
		return advice{}, false
	}
	calls := 0
	for call := range nodesOf[*ast.CallExpr](h.body) {
		steps := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			step, ok := arg.(*ast.BinaryExpr)
			return ok && (step.Op == token.SUB || step.Op == token.ADD)
		})
		descends := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { _, ok := arg.(*ast.SelectorExpr); return ok })
		if strings.HasSuffix("."+h.function, "."+calledName(call)) && steps && !descends {
			calls++
		}
	}
	return adviseOn("memoise", strings.Join(h.parameters(), ", "), "its arguments", "%[2]s calls itself more than once, and so meets the same values of %[1]s again and again. "+
		"Keep each result in a slice or map under those values, or build them up from the smallest. That is right only if the result depends on nothing else.", h.function), calls >= 2
}

// columnWalk recognises m[j][i] where j is the inner loop's variable.
func (h hotCode) columnWalk() (advice, bool) {
	inner, _ := h.innermost()
	if len(h.loops) < 2 || inner.index == "" {
		return advice{}, false
	}
	cell, ok := onLine(h.code, func(cell *ast.IndexExpr) bool {
		row, ok := cell.X.(*ast.IndexExpr)
		return ok && name(row.Index) == inner.index && slices.ContainsFunc(h.loops[:len(h.loops)-1], func(l loop) bool { return l.index != "" && l.index == name(cell.Index) })
	})
	if !ok {
		return advice{}, false
	}
	return adviseOn("swap-loops", name(cell.X.(*ast.IndexExpr).X), "the matrix", "The inner loop goes down a column of %s, so each step lands in another row and misses the cache. "+
		"Make the loop over %s the innermost. Floating-point sums may then be added in another order.", name(cell.Index)), true
}

// search recognises a loop whose body only tests each item for equality with a value that stays the same.
func (h hotCode) search() (advice, bool) {
	l, ok := h.innermost()
	if !ok || l.over == "" || len(l.body.List) != 1 {
		return advice{}, false
	}
	test, ok := l.body.List[0].(*ast.IfStmt)
	if !ok {
		return advice{}, false
	}
	own := map[string]bool{l.index: true, l.item: true}
	for e := range nodesOf[*ast.BinaryExpr](test.Cond) {
		item, wanted := e.X, e.Y
		if mentions(wanted, own) {
			item, wanted = wanted, item
		}
		if e.Op == token.EQL && mentions(item, own) && !mentions(wanted, own) && name(wanted) != "" && name(wanted) != "nil" {
			return adviseOn("index-by-key", l.over, "", "The loop looks through %s from its start for each %s. Build a map of its items, keyed by %s, once, outside the code that repeats, and look it up there. "+
				"The map must be kept in step with %[1]s, and for fewer than about ten items the search is faster.", name(wanted), cmp.Or(text(item), "the key")), true
		}
	}
	return advice{}, false
}

// lateExit recognises a loop that does nothing but set a flag, and goes on after it has.
func (h hotCode) lateExit() (advice, bool) {
	l, ok := h.innermost()
	if !ok || len(l.body.List) != 1 {
		return advice{}, false
	}
	test, ok := l.body.List[0].(*ast.IfStmt)
	if !ok || test.Else != nil || len(test.Body.List) != 1 {
		return advice{}, false
	}
	set, ok := test.Body.List[0].(*ast.AssignStmt)
	if !ok || !oneOf(name(set.Rhs[0]), "true", "false") {
		return advice{}, false
	}
	flag, ok := set.Lhs[0].(*ast.Ident)
	if !ok {
		return advice{}, false
	}
	return adviseOn("exit-early", flag.Name, "", "Once %s is set, the rest of %s cannot change it. Break out there, unless the test has effects of its own.", h.describe(l)), true
}

// invariantCall recognises a costly call in a loop that changes none of its arguments.
func (h hotCode) invariantCall() (advice, bool) {
	if p := h.parts[0]; p.helper == "" && p.time >= h.lines().Sum()/4 {
		return h.hoisting(short(p.account.Callee))
	}
	return advice{}, false
}

// hoisting advises moving the line's call of a function out of its loop, if that changes none of its arguments.
func (c code) hoisting(callee string) (advice, bool) {
	l, inLoop := c.innermost()
	call := c.call(callee)
	if !inLoop || call == nil || len(call.Args) == 0 || mentions(call, changedIn(l.Stmt)) {
		return advice{}, false
	}
	// A range expression is evaluated once, as is what begins a for statement.
	if each, isFor := l.Stmt.(*ast.ForStmt); call.Pos() < l.body.Pos() && (!isFor || each.Cond == nil || call.Pos() < each.Cond.Pos()) {
		return advice{}, false
	}
	// Only the functions of these packages are known to do nothing but give a result, and not their methods.
	if !hasPrefix(callee, "strings.", "bytes.", "strconv.", "math.", "utf8.", "unicode.", "slices.", "path.", "sha256.", "md5.") || strings.Count(callee, ".") > 1 {
		return advice{}, false
	}
	// slices.Reverse(s) is called for what it does to s.
	if _, unused := onLine(c, func(s *ast.ExprStmt) bool { return s.X == call }); unused {
		return advice{}, false
	}
	return adviseOn("hoist-call", text(call), callee, "Nothing in %[2]s sets the arguments of %[1]s. Call it once before the loop and keep the result, "+
		"unless a call in the loop changes what they refer to, or the loop changes the result.", c.describe(l)), true
}

// smallWrites recognises a function that spends much in the calls of a buffered writer.
func (h hotCode) smallWrites() (advice, bool) {
	var writes attribute.Tally[*attribute.Account]
	for _, p := range h.parts {
		if callee := short(cmp.Or(p.account.Via, p.account.Callee)); p.helper == "" && isBufferedWrite(callee) {
			writes.Add(p.account, p.time)
		}
	}
	if writes.Sum() < h.lines().Sum()/4 || len(writes) == 0 {
		return advice{}, false
	}
	top := slices.MaxFunc(h.accounts, func(a, b *attribute.Account) int { return cmp.Compare(writes[a], writes[b]) })
	return h.fewerWrites(top), true
}

func isBufferedWrite(callee string) bool {
	return hasPrefix(callee, "bufio.Writer.Write", "bytes.Buffer.Write", "strings.Builder.Write")
}

func (d *diagnoser) fewerWrites(a *attribute.Account) advice {
	return adviseOn("fewer-writes", d.codeAt(a.Place).operand(short(cmp.Or(a.Via, a.Callee))), "the writer", "Each call that writes to %s has a cost of its own, so make fewer: "+
		"join neighbouring constants, and where the input needs no change, find that out first and write it whole.")
}

// byteScan recognises a loop that tests its input a byte at a time.
func (h hotCode) byteScan() (advice, bool) {
	l, ok := h.innermost()
	if !ok || l.over == "" || h.within(l) < 0.4 {
		return advice{}, false
	}
	// The names by which the loop's body knows the current byte.
	current := map[string]bool{l.item: l.item != "", l.over + "[" + l.index + "]": true}
	for s := range nodesOf[*ast.AssignStmt](l.body) {
		if current[name(s.Rhs[0])] {
			current[name(s.Lhs[0])] = true
		}
	}
	var tests []ast.Expr // the characters that it is compared with, and the helpers that it is given to
	for node := range ast.Preorder(l.body) {
		switch n := node.(type) {
		case *ast.BinaryExpr:
			if current[name(n.X)] && isCharacter(n.Y) {
				tests = append(tests, n)
			}
		case *ast.SwitchStmt:
			for clause := range nodesOf[*ast.CaseClause](n) {
				if current[name(n.Tag)] && slices.ContainsFunc(clause.List, isCharacter) {
					tests = append(tests, clause.List...)
				}
			}
		case *ast.CallExpr:
			if len(n.Args) == 1 && current[name(n.Args[0])] && h.isByteSlice(l.over) {
				tests = append(tests, n)
			}
		}
	}
	if len(tests) == 0 {
		return advice{}, false
	}
	if only, ok := tests[0].(*ast.BinaryExpr); ok && len(tests) == 1 && (only.Op == token.EQL || only.Op == token.NEQ) {
		return adviseOn("index-byte", l.over, "", "The loop looks through %s a byte at a time for %s. IndexByte, in package bytes or strings, finds the next one many bytes at a step; handle the run before it whole.", text(only.Y)), true
	}
	return adviseOn("skip-table", l.over, "", "The loop tests %s a byte at a time. If most bytes need nothing done, mark those that do in a [256]bool, skip the rest in a tight inner loop, and handle each run whole. "+
		"Whatever the loop tracks for ordinary bytes must then be set once for the run."), true
}

func isCharacter(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Kind == token.CHAR
}

// isByteSlice reports whether a parameter is declared as text.
func (c code) isByteSlice(variable string) bool {
	return slices.ContainsFunc(c.function.Params.List, func(field *ast.Field) bool {
		return oneOf(text(field.Type), "[]byte", "string") && slices.ContainsFunc(field.Names, func(id *ast.Ident) bool { return id.Name == variable })
	})
}

// dispatch recognises an interpreter: a loop around a switch of many cases.
func (h hotCode) dispatch() (advice, bool) {
	const manyCases = 8
	if len(h.loops) == 0 {
		return advice{}, false
	}
	for _, s := range h.loops[0].body.List {
		choice, ok := s.(*ast.SwitchStmt)
		if !ok || len(choice.Body.List) < manyCases || name(choice.Tag) == "" {
			continue
		}
		var cases attribute.Tally[string]
		for _, s := range choice.Body.List {
			if clause := s.(*ast.CaseClause); len(clause.List) > 0 && h.within(clause) > 0 {
				cases.Add(text(clause.List[0]), h.within(clause))
			}
		}
		if hottest := cases.Ranked(); len(hottest) > 0 {
			return adviseOn("fewer-steps", name(choice.Tag), "", "Each pass pays for the switch on %s, and the costliest cases are %s. Let one pass do more: "+
				"give cases that usually follow one another a joint case, and keep the loop's state in local variables.", strings.Join(hottest[:min(len(hottest), 3)], ", ")), true
		}
	}
	return advice{}, false
}

// division recognises a remainder by a value that the loop does not change. The
// compiler turns division by a constant into multiplication, but not this.
func (h hotCode) division() (advice, bool) {
	l, inLoop := h.innermost()
	if !inLoop {
		return advice{}, false
	}
	remainder, ok := onLine(h.code, func(e *ast.BinaryExpr) bool {
		return e.Op == token.REM && lengthOf(e.Y) != "" && !mentions(e.Y, changedIn(l.Stmt))
	})
	if !ok {
		return advice{}, false
	}
	return adviseOn("avoid-division", text(remainder.Y), "", "The remainder by %s is a division on every pass. If the index only steps, compare and wrap it; "+
		"or make the length a power of two and mask. A mask differs from a remainder for negative numbers."), true
}

// fewerPasses is for code of no known shape. It says which repetition makes it costly.
func (h hotCode) fewerPasses() advice {
	if l, ok := h.innermost(); ok {
		if outer := h.loops[0]; len(h.loops) > 1 && l.over != "" && l.over == outer.over {
			return adviseOn("avoid-all-pairs", l.over, "", "The loops take every pair from %s, so the work grows with the square of its length. "+
				"Sort it, or group it in a map, so that only items that can match are compared. Results may then come in another order.")
		}
		fewer := advise("fewer-passes", "The cost is the number of passes of %s. Work out before it whatever is the same in each pass, and if the result can be known early, leave it then.", h.describe(l))
		fewer.variable = l.over
		outermost, repeated := h.repeatingLoop()
		if len(h.loops) > 1 {
			outermost, repeated = h.describe(h.loops[0]), true
		}
		if !repeated {
			return fewer.then("If the passes do not depend on one another, divide them among goroutines.")
		}
		return fewer.then("It is repeated by %s, whose passes can be divided among goroutines if they do not depend on one another.", outermost)
	}
	arguments := "the state that it reads is"
	if names := h.parameters(); len(names) > 0 {
		arguments = "its arguments (" + strings.Join(names, ", ") + ") are"
	}
	from := ""
	if outer, ok := h.repeatingLoop(); ok {
		from = ", most of them from " + outer
	}
	return advise("fewer-calls", "The cost of %s is the number of its calls%s. Test for the common case before calling, "+
		"or keep the last result while %s the same, if it has no effects.", h.function, from, arguments)
}

// repeatingLoop names the loop around the main call of the function, if there is one.
func (h hotCode) repeatingLoop() (string, bool) {
	caller := h.callers(h.cause).Top()
	c := h.codeAt(caller)
	l, ok := c.innermost()
	// A benchmark's loop is no part of the program.
	if !ok || strings.HasSuffix(caller.File, "_test.go") {
		return "", false
	}
	return c.describe(l) + " of " + path.Base(caller.File), true
}
