package optlog

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// An Assembly is the code generated for one function.
type Assembly struct {
	Symbol       string
	Position     // of the declaration
	Size         int
	Instructions []Instruction
}

// An Instruction is a machine instruction, in the syntax of Go's assembler.
type Instruction struct {
	Offset    int // jumps give their target as an offset
	Position      // the innermost, in inlined code
	Operation string
	Operands  string
}

// symbol reads "NAME STEXT size=N ...".
func (r *reader) symbol(line string) {
	name, attributes, _ := cutLast(line, " STEXT ")
	_, size, _ := strings.Cut(attributes, "size=")
	size, _, _ = strings.Cut(size, " ")
	function := Assembly{Symbol: name}
	function.Size, _ = strconv.Atoi(size)
	r.assembly = append(r.assembly, function)
}

// instruction reads "\t0x0000 00000 (FILE:LINE)\tOPERATION\tOPERANDS".
func (r *reader) instruction(line string) {
	parts := strings.SplitN(line[1:], "\t", 3)
	address := strings.SplitN(parts[0], " ", 3)
	if len(r.assembly) == 0 || len(parts) < 2 || len(address) < 3 {
		return
	}
	where, _ := between(address[2], "(", ")")
	in := Instruction{Operation: parts[1], Operands: strings.Join(parts[2:], "")}
	in.Offset, _ = strconv.Atoi(address[1])
	in.Position, _ = r.position(where)
	switch function := &r.assembly[len(r.assembly)-1]; in.Operation {
	case "TEXT":
		function.Position = in.Position
	case "PCDATA", "FUNCDATA": // tables for the runtime, not code
	default:
		function.Instructions = append(function.Instructions, in)
	}
}

// distinctAssembly returns the functions of the wanted packages, once each.
func (r *reader) distinctAssembly() []Assembly {
	type identity struct {
		Position
		symbol string
	}
	seen := map[identity]bool{}
	var kept []Assembly
	// A command is compiled as "main", and again under its path for its tests. Either may end first.
	underPath := func(a Assembly) bool { return !strings.HasPrefix(a.Symbol, "main.") }
	asMain := slices.DeleteFunc(slices.Clone(r.assembly), underPath)
	for _, function := range append(asMain, r.assembly...) {
		id := identity{function.Position, strings.TrimPrefix(function.Symbol, "main.")}
		id.symbol = strings.TrimPrefix(id.symbol, r.packages[path.Dir(function.File)].path+".")
		if _, wanted := r.packages[path.Dir(function.File)]; wanted && !seen[id] {
			seen[id] = true
			kept = append(kept, function)
		}
	}
	slices.SortStableFunc(kept, func(a, b Assembly) int { return a.Compare(b.Position) })
	return kept
}
