package effects

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"sync"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// A Program is a set of packages with all that they import. Its methods may be
// called from several goroutines.
type Program struct {
	mu      sync.Mutex
	ssa     *ssa.Program
	sources []source

	// The rest is filled in on demand.
	built      bool
	functions  []*ssa.Function                 // all that have a body
	mentions   map[ssa.Value][]ssa.Instruction // of each function and package-level variable
	dispatch   *dispatch
	memories   map[*ssa.Function]*memory
	stale      []*memory // to be solved again
	behaviours map[*ssa.Function]Behaviour
	codeTypes  map[types.Type]bool
	methodSets map[types.Type][]*types.Func
	sites      map[*ssa.Function][]ssa.Instruction
	stateful   map[*ssa.Global]bool
	summaries  map[*types.Func]*Summary
}

// A source is a package whose function bodies are read.
type source struct {
	pkg   *ssa.Package
	files []*ast.File
	info  *types.Info
}

// NewProgram returns the program of packages that were loaded together, with
// their imports. Packages outside the standard library need syntax and type
// information; the functions of one that lacks them may do anything. The work
// of analysis is put off until the first question.
func NewProgram(pkgs []*packages.Package) *Program {
	fset := token.NewFileSet()
	if len(pkgs) > 0 {
		fset = pkgs[0].Fset
	}
	p := newProgram(fset)
	for pkg := range packages.Postorder(pkgs) {
		standard := pkg.Module == nil && inTable(pkg.PkgPath)
		if !standard && !pkg.IllTyped && pkg.TypesInfo != nil && len(pkg.Syntax) > 0 {
			p.addSource(pkg.Types, pkg.Syntax, pkg.TypesInfo)
		}
	}
	return p
}

func newProgram(fset *token.FileSet) *Program {
	return &Program{
		ssa:        ssa.NewProgram(fset, 0),
		mentions:   map[ssa.Value][]ssa.Instruction{},
		memories:   map[*ssa.Function]*memory{},
		behaviours: map[*ssa.Function]Behaviour{},
		codeTypes:  map[types.Type]bool{},
		methodSets: map[types.Type][]*types.Func{},
		sites:      map[*ssa.Function][]ssa.Instruction{},
		stateful:   map[*ssa.Global]bool{},
		summaries:  map[*types.Func]*Summary{},
	}
}

func (p *Program) addSource(pkg *types.Package, files []*ast.File, info *types.Info) {
	p.sources = append(p.sources, source{p.ssa.CreatePackage(pkg, files, info, true), files, info})
}

// build makes the SSA form, and indexes who mentions what.
func (p *Program) build() {
	if p.built {
		return
	}
	p.built = true
	for _, s := range p.sources {
		p.declare(s.pkg.Pkg.Imports())
	}
	for _, s := range p.sources {
		s.pkg.Build()
	}
	seen := map[*ssa.Function]bool{}
	add := func(fn *ssa.Function) {
		if fn != nil && fn.Blocks != nil && !seen[fn] {
			seen[fn] = true
			p.functions = append(p.functions, fn)
		}
	}
	for _, s := range p.sources {
		add(s.pkg.Func("init"))
		for _, file := range s.files {
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok {
					add(p.ssa.FuncValue(s.info.Defs[decl.Name].(*types.Func)))
				}
			}
		}
	}
	// The list grows by the function literals and wrappers that are met.
	for i := 0; i < len(p.functions); i++ {
		for instr := range instructions(p.functions[i]) {
			for _, operand := range operands(instr) {
				switch operand := operand.(type) {
				case *ssa.Function:
					add(generic(operand))
					p.mentions[generic(operand)] = append(p.mentions[generic(operand)], instr)
				case *ssa.Global:
					p.mentions[operand] = append(p.mentions[operand], instr)
				}
			}
		}
	}
}

// declare adds the packages that are known by their types alone.
func (p *Program) declare(pkgs []*types.Package) {
	for _, pkg := range pkgs {
		if p.ssa.Package(pkg) == nil {
			p.ssa.CreatePackage(pkg, nil, nil, true)
			p.declare(pkg.Imports())
		}
	}
}

// body returns the SSA form of fn, or nil if its source is not read.
func (p *Program) body(fn *types.Func) *ssa.Function {
	if f := p.ssa.FuncValue(fn.Origin()); f != nil && f.Blocks != nil {
		return f
	}
	return nil
}

// behaviourOf describes a function that has no body.
func (p *Program) behaviourOf(fn *ssa.Function) Behaviour {
	b, ok := p.behaviours[fn]
	if !ok {
		b = lookup(fn.Object())
		p.behaviours[fn] = b
	}
	return b
}

func instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

func operands(instr ssa.Instruction) []ssa.Value {
	var values []ssa.Value
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			values = append(values, *operand)
		}
	}
	return values
}

// A Summary is what a function may do, with all that it calls.
//
// The interface values and functions that come in through its parameters are
// the caller's responsibility, and are left out. Those that it makes, or takes
// from package-level variables, are counted whether it calls them or only hands
// them on, so a constructor answers for the behaviour that it builds in.
type Summary struct {
	// External is nil if the function cannot touch files, the network or other
	// processes, and runs no assembly, C or other code that cannot be seen.
	External *Witness
	// System is set if it is seen to open or change files, use the network or deal with other processes.
	System bool

	Exits      bool // it may end the process
	Prints     bool // it may write to standard output, standard error or the log
	Goroutines bool // it may start one
	Blocks     bool // it may sleep, or wait on a channel or a lock

	// SharedWrites lists the package-level variables that it may assign, or
	// through which it may change memory, in order of package and name. Those of
	// the standard library are left out.
	SharedWrites []*types.Var

	writes params
}

// WritesParam reports whether the function may change memory that parameter i
// leads to. A method's receiver is parameter 0, and its first argument is 1.
func (s *Summary) WritesParam(i int) bool { return s.writes.has(i) }

// A Witness shows how a function may reach outside the process.
type Witness struct {
	Function string   // that does so, such as "os.OpenFile" or "(*os.File).Write"
	Path     []string // the functions that lead to it, starting with the one asked about
}

// Of returns the summary of a function or method.
func (p *Program) Of(fn *types.Func) *Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.build()
	fn = fn.Origin()
	if p.summaries[fn] == nil {
		p.summaries[fn] = p.summarise(fn)
	}
	return p.summaries[fn]
}

func (p *Program) summarise(fn *types.Func) *Summary {
	r := newReach(p)
	s := &Summary{writes: lookup(fn).uses.Writes}
	if body := p.body(fn); body != nil {
		r.function(body, nil)
		r.run()
		s.writes = p.memoryOf(body).usage().Writes
		s.SharedWrites = r.sharedWrites()
	} else {
		r.method(fn, nil)
	}
	s.External, s.System = r.witness, r.does&System != 0
	s.Exits, s.Prints = r.does&Exits != 0, r.does&Prints != 0
	s.Goroutines, s.Blocks = r.does&Spawns != 0, r.does&Blocks != 0
	slices.SortFunc(s.SharedWrites, func(a, b *types.Var) int {
		return cmp.Or(cmp.Compare(a.Pkg().Path(), b.Pkg().Path()), cmp.Compare(a.Name(), b.Name()))
	})
	return s
}
