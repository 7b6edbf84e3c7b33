package effects

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// A Package answers questions about pieces of one package's syntax. Unlike a
// [Program] it assumes nothing of its callers: a function or an interface value
// that comes from outside may do anything, unless it is one of the everyday
// methods (see [isEveryday]). Its methods may be called from several goroutines.
type Package struct {
	mu       sync.Mutex
	program  *Program // whose only source is this package
	types    *types.Package
	imported map[types.Object]Effect
	foreign  methodsFact

	// The rest is filled in by prepare.
	sites    []site // in source order
	cells    map[any]*cell
	boxed    []*ssa.MakeInterface
	casts    []ssa.Value // other conversions and assertions to an interface
	byName   map[string][]*ssa.Function
	totals   map[*ssa.Function]Effect
	anywhere Effect
}

// A site is an instruction, at the position of the token that stands for it.
type site struct {
	pos   token.Pos
	instr ssa.Instruction
}

func newPackage(pass *analysis.Pass) *Package {
	program := newProgram(pass.Fset)
	program.addSource(pass.Pkg, pass.Files, pass.TypesInfo)
	return &Package{
		program: program, types: pass.Pkg, imported: map[types.Object]Effect{},
		foreign: methodsFact{map[string]Effect{}, map[string]bool{}},
	}
}

// lock keeps other questions out until the function that it returns is called.
func (p *Package) lock() (unlock func()) {
	p.mu.Lock()
	return p.mu.Unlock
}

// prepare indexes the package and works out the effects of each function.
func (p *Package) prepare() {
	if p.totals != nil {
		return
	}
	p.program.build()
	p.cells, p.byName, p.totals = map[any]*cell{}, map[string][]*ssa.Function{}, map[*ssa.Function]Effect{}
	for _, fn := range p.program.functions {
		if fn.Signature.Recv() != nil && fn.Synthetic == "" {
			p.byName[fn.Name()] = append(p.byName[fn.Name()], fn)
		}
		for instr := range instructions(fn) {
			p.index(instr)
		}
	}
	slices.SortStableFunc(p.sites, func(a, b site) int { return cmp.Compare(a.pos, b.pos) })

	type step struct {
		instr ssa.Instruction
		runs
	}
	var steps []step
	for _, fn := range p.program.functions {
		for instr := range instructions(fn) {
			if r := p.runsOf(instr, true); r.does != 0 || len(r.functions) > 0 {
				steps = append(steps, step{instr, r})
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, s := range slices.Backward(steps) {
			fn, does := s.instr.Parent(), p.total(s.runs)
			changed = changed || does&^p.totals[fn] != 0
			p.totals[fn] |= does
			p.anywhere |= does
		}
	}
}

func (p *Package) index(instr ssa.Instruction) {
	p.indexFlow(instr)
	pos := position(instr)
	if call, ok := instr.(ssa.CallInstruction); ok {
		if _, isGo := instr.(*ssa.Go); isGo {
			p.sites = append(p.sites, site{pos, instr})
		}
		pos = call.Common().Pos()
		if loop := rangeLoop(call.Common()); loop != nil {
			pos = loop.For
		}
	}
	if pos.IsValid() {
		p.sites = append(p.sites, site{pos, instr})
	}
}

// position is instr.Pos, except that a variadic operand is stored at its call.
// Package ssa places that store where the operand's value was made.
func position(instr ssa.Instruction) token.Pos {
	if store, ok := instr.(*ssa.Store); ok {
		if element, ok := store.Addr.(*ssa.IndexAddr); ok {
			if array, ok := element.X.(*ssa.Alloc); ok && array.Comment == "varargs" {
				return array.Pos()
			}
		}
	}
	return instr.Pos()
}

// rangeLoop returns the loop whose iterator call runs, if it is such a call.
func rangeLoop(call *ssa.CallCommon) *ast.RangeStmt {
	if len(call.Args) != 1 {
		return nil
	}
	body, ok := call.Args[0].(*ssa.MakeClosure)
	if !ok {
		return nil
	}
	loop, _ := body.Fn.(*ssa.Function).Syntax().(*ast.RangeStmt)
	return loop
}

// total adds up the effects of what an instruction runs.
func (p *Package) total(r runs) Effect {
	does := r.does
	for _, fn := range r.functions {
		does |= p.totals[fn]
	}
	if r.does&Spawns != 0 && does&Exits != 0 {
		does |= ExitsLater
	}
	return does
}

// between returns the instructions whose tokens lie in a range.
func (p *Package) between(pos, end token.Pos) []site {
	p.prepare()
	search := func(pos token.Pos) int {
		i, _ := slices.BinarySearchFunc(p.sites, pos, func(s site, pos token.Pos) int { return cmp.Compare(s.pos, pos) })
		return i
	}
	return p.sites[search(pos):search(end)]
}

func (p *Package) effectsBetween(pos, end token.Pos) Effect {
	defer p.lock()()
	var does Effect
	for _, s := range p.between(pos, end) {
		does |= p.total(p.runsOf(s.instr, false))
	}
	return does
}

// In returns what running n may do, with all that it calls and the function literals in it.
func (p *Package) In(n ast.Node) Effect { return p.effectsBetween(n.Pos(), n.End()) }

// At is like [Package.In] for n alone, without evaluating its operands or running its body.
func (p *Package) At(n ast.Node) Effect {
	var pos token.Pos
	switch n := n.(type) {
	case *ast.CallExpr:
		pos = n.Lparen
	case *ast.GoStmt, *ast.SelectStmt, *ast.RangeStmt, *ast.UnaryExpr, *ast.Ident:
		pos = n.Pos()
	case *ast.SendStmt:
		pos = n.Arrow
	default:
		return 0
	}
	return p.effectsBetween(pos, pos+1)
}

// callAt returns the instruction of a call, or nil if it is a conversion or can never run.
func (p *Package) callAt(call *ast.CallExpr) *ssa.CallCommon {
	for _, s := range p.between(call.Lparen, call.Lparen+1) {
		if instr, ok := s.instr.(ssa.CallInstruction); ok {
			return instr.Common()
		}
	}
	return nil
}

// Formatting returns the effects of the methods, such as String, that a call
// like fmt.Println may run on its variadic operands.
func (p *Package) Formatting(call *ast.CallExpr) Effect {
	defer p.lock()()
	common := p.callAt(call)
	if common == nil || common.StaticCallee() == nil || !common.Signature().Variadic() {
		return 0
	}
	r := resolver{Package: p}
	r.argument(common.Args[len(common.Args)-1], p.program.behaviourOf(generic(common.StaticCallee())).Calls)
	return p.total(r.runs)
}

// Anywhere returns what any code of the package may do.
func (p *Package) Anywhere() Effect {
	defer p.lock()()
	p.prepare()
	return p.anywhere
}

// ImportedKeeps reports whether some imported package has a Read or a Write
// method, as named, that keeps the bytes it is given after it has returned.
func (p *Package) ImportedKeeps(method string) bool { return p.foreign.Keeps[method] }

// Concurrent reports whether the package may run a call on a goroutine other
// than the one that entered the package. The process can end at any moment of such a call.
func (p *Package) Concurrent(call *ast.CallExpr) bool {
	defer p.lock()()
	seen := map[*ssa.Function]bool{}
	return slices.ContainsFunc(p.between(call.Lparen, call.Lparen+1), func(s site) bool {
		return p.anywhere&(Spawns|Unknown) != 0 && p.concurrent(s.instr.Parent(), seen)
	})
}

// concurrent searches the callers of fn, in a package that may start goroutines.
// A function that is used as a value could end up on any of them.
func (p *Package) concurrent(fn *ssa.Function, seen map[*ssa.Function]bool) bool {
	if seen[fn] {
		return false
	}
	seen[fn] = true
	if _, loopBody := fn.Syntax().(*ast.RangeStmt); loopBody {
		return p.concurrent(fn.Parent(), seen)
	}
	calls, all := p.callsOf(fn)
	if !all {
		return true
	}
	return slices.ContainsFunc(calls, func(call ssa.CallInstruction) bool {
		_, isGo := call.(*ssa.Go)
		return isGo || p.concurrent(call.Parent(), seen)
	})
}

// Underneath returns the types of the writers that lie under the *bufio.Writer
// which a call takes as its receiver or first argument. The result is false if
// there may be others.
func (p *Package) Underneath(call *ast.CallExpr) ([]types.Type, bool) {
	defer p.lock()()
	common := p.callAt(call)
	if common == nil {
		return nil, false
	}
	buffer := common.Args[0]
	if boxed, ok := buffer.(*ssa.MakeInterface); ok {
		buffer = boxed.X
	}
	buffers, writers := p.newTrace(nil), p.newTrace(nil)
	buffers.value(buffer)
	for _, source := range buffers.sources {
		made, ok := source.(*ssa.Call)
		if !ok || !strings.HasPrefix(made.Call.StaticCallee().String(), "bufio.NewWriter") {
			return nil, false
		}
		writers.value(made.Call.Args[0])
	}
	// Any Reset may be of this buffer.
	for _, s := range p.sites {
		if reset, ok := s.instr.(ssa.CallInstruction); ok && reset.Common().StaticCallee() != nil && reset.Common().StaticCallee().String() == "(*bufio.Writer).Reset" {
			writers.value(reset.Common().Args[1])
		}
	}
	var list []types.Type
	for _, source := range writers.sources {
		boxed, ok := source.(*ssa.MakeInterface)
		if !ok {
			return nil, false
		}
		list = append(list, boxed.X.Type())
	}
	return list, !buffers.open && !writers.open
}
