package explain

import "github.com/whet/whet/internal/source"

// An Assembly is the code that the compiler generated for a function.
type Assembly struct {
	Function     string        `json:"function"`
	File         string        `json:"file"`
	Line         int           `json:"line"`
	Size         int           `json:"size"`
	Instructions []Instruction `json:"instructions"`
}

// An Instruction is a machine instruction and the line that it came from, which
// for inlined code is the callee's.
type Instruction struct {
	Offset    int    `json:"offset"` // jumps give their target as an offset
	Operation string `json:"operation"`
	Operands  string `json:"operands"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Source    string `json:"-"`
}

func (c *compilation) assembly(selected *selection) (functions []Assembly) {
	for _, function := range c.log.Assembly() {
		file := c.files.get(function.File)
		a := Assembly{Function: function.Symbol, File: function.File, Line: function.Line, Size: function.Size}
		lastLine := function.Line
		for _, in := range function.Instructions {
			a.Instructions = append(a.Instructions, Instruction{in.Offset, in.Operation, in.Operands, in.File, in.Line, c.files.get(in.File).line(in.Line)})
			if in.File == function.File && file.functionAt(in.Line, "") == file.functionAt(function.Line, "") {
				lastLine = max(lastLine, in.Line)
			}
		}
		name := file.functionAt(function.Line, source.Symbol(function.Symbol).Name())
		if selected.has(c.packageOf[function.File], function.File, name, function.Line, lastLine) {
			functions = append(functions, a)
		}
	}
	return functions
}
