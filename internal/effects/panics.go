package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// CannotPanic reports whether running n is sure not to panic, not even with a
// run-time error. A pointer that was followed before n began is not nil.
func (p *Package) CannotPanic(n ast.Node) bool {
	defer p.lock()()
	return !slices.ContainsFunc(p.between(n.Pos(), n.End()), func(s site) bool {
		return p.mayPanic(s.instr, func(v ssa.Value) bool { return followedBefore(v, s.instr, n) }, 0)
	})
}

// maxPanicDepth bounds the calls within calls that are read, and so ends a recursion.
const maxPanicDepth = 3

// mayPanic judges one instruction. notNil tells of pointers that the instruction alone cannot vouch for.
func (p *Package) mayPanic(instr ssa.Instruction, notNil func(ssa.Value) bool, depth int) bool {
	valid := func(v ssa.Value) bool {
		switch v.(type) {
		case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.FreeVar:
			return true
		}
		return notNil(v)
	}
	switch instr := instr.(type) {
	case *ssa.FieldAddr:
		return !valid(instr.X)
	case *ssa.Store:
		return !valid(instr.Addr)
	case *ssa.UnOp:
		return instr.Op == token.MUL && !valid(instr.X)
	case *ssa.IndexAddr: // the compiler checks a constant index of an array
		return !isConstant(instr.Index) || pointee(instr.X.Type()) == instr.X.Type() || !valid(instr.X)
	case *ssa.Slice:
		return instr.Low != nil || instr.High != nil || pointee(instr.X.Type()) != instr.X.Type() && !valid(instr.X)
	case *ssa.Lookup:
		return MayHoldInterface(instr.Index.Type())
	case *ssa.TypeAssert:
		return !instr.CommaOk
	case *ssa.BinOp:
		return operationMayPanic(instr)
	case *ssa.Call:
		return p.callMayPanic(&instr.Call, valid, depth)
	case *ssa.Alloc, *ssa.Field, *ssa.Extract, *ssa.Phi, *ssa.If, *ssa.Jump, *ssa.Return, *ssa.Convert,
		*ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.MakeClosure, *ssa.Range, *ssa.Next:
		return false
	}
	return true
}

func operationMayPanic(op *ssa.BinOp) bool {
	switch op.Op {
	case token.QUO, token.REM, token.SHL, token.SHR:
		return !isConstant(op.Y)
	case token.EQL, token.NEQ: // any([]int{}) == any([]int{})
		return MayHoldInterface(op.X.Type()) && !isConstant(op.X) && !isConstant(op.Y)
	}
	return false
}

func (p *Package) callMayPanic(call *ssa.CallCommon, valid func(ssa.Value) bool, depth int) bool {
	if name := builtinName(call); name != "" {
		return !slices.Contains([]string{"len", "cap", "min", "max", "append", "copy"}, name)
	}
	callee := generic(call.StaticCallee())
	if callee == nil || depth == maxPanicDepth {
		return true
	}
	if callee.Blocks == nil {
		return !neverPanics(callee.String())
	}
	notNil := func(v ssa.Value) bool {
		i := slices.IndexFunc(callee.Params, func(param *ssa.Parameter) bool { return param == v })
		return i >= 0 && valid(call.Args[i])
	}
	for instr := range instructions(callee) {
		if p.mayPanic(instr, notNil, depth+1) {
			return true
		}
	}
	return false
}

// followedBefore reports whether every path to user has dereferenced pointer, outside of code.
func followedBefore(pointer ssa.Value, user ssa.Instruction, code ast.Node) bool {
	if pointer.Referrers() == nil {
		return false
	}
	return slices.ContainsFunc(*pointer.Referrers(), func(earlier ssa.Instruction) bool {
		if !earlier.Pos().IsValid() || earlier.Pos() >= code.Pos() || !earlier.Block().Dominates(user.Block()) {
			return false
		}
		return dereferences(earlier, pointer, 0)
	})
}

// dereferences reports whether instr panics if pointer is nil, itself or at the start of its callee.
func dereferences(instr ssa.Instruction, pointer ssa.Value, depth int) bool {
	switch instr := instr.(type) {
	case *ssa.FieldAddr:
		return instr.X == pointer
	case *ssa.Call:
		callee, i := generic(instr.Call.StaticCallee()), slices.Index(instr.Call.Args, pointer)
		if callee == nil || callee.Blocks == nil || callee.Recover != nil || i < 0 || depth == maxPanicDepth {
			return false
		}
		return slices.ContainsFunc(callee.Blocks[0].Instrs, func(first ssa.Instruction) bool {
			return dereferences(first, callee.Params[i], depth+1)
		})
	}
	return false
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// MayHoldInterface reports whether comparing or hashing a value of type t may
// meet an interface, which panics if it holds a slice, a map or a function.
func MayHoldInterface(t types.Type) bool { return AnyPart(t, types.IsInterface) }
