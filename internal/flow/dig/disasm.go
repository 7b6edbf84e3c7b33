package dig

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/executable"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// A Disassembly is the code of some functions, with the cost of each instruction.
type Disassembly struct {
	query.Measure
	Functions []DisassembledFunction `json:"functions"`
	Context
}

// A DisassembledFunction is a function's code, with all that is inlined into it.
type DisassembledFunction struct {
	query.Node
	Instructions []Instruction `json:"instructions"`
}

// An Instruction is a machine instruction. A call's cumulative cost is the callee's.
type Instruction struct {
	Address uint64 `json:"address"`
	Text    string `json:"text"`
	query.Cost
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"-"`
}

// Disassemble returns the code of the functions that match a regular
// expression, or for one that was inlined, of those that hold it.
func (s *Session) Disassemble(pattern string) (*Disassembly, error) {
	hosts, err := s.view.Hosts(pattern)
	if err != nil {
		return nil, err
	}
	result := &Disassembly{Measure: s.view.Measure}
	files := map[*stacks.Mapping]*executable.File{}
	for _, host := range limited(s, hosts) {
		if host.Mapping == nil {
			return nil, errors.New("the profile has no addresses, so there is nothing to disassemble; whet explain --asm shows the code without costs")
		}
		if files[host.Mapping] == nil {
			if files[host.Mapping], err = s.openBinary(host.Mapping, s.request.Binary); err != nil {
				return nil, err
			}
			defer files[host.Mapping].Close()
		}
		function, err := s.disassemble(host, files[host.Mapping])
		if err != nil {
			return nil, err
		}
		result.Functions = append(result.Functions, function)
	}
	result.Context = s.Context
	return result, nil
}

func (s *Session) openBinary(mapping *stacks.Mapping, named string) (*executable.File, error) {
	candidates := []string{named}
	if named == "" {
		candidates = s.sampled.First.Binaries(mapping)
	}
	problem := fmt.Errorf("cannot find the executable that was profiled, %s: name it with --binary", mapping.File)
	for _, name := range candidates {
		file, err := executable.Open(name)
		switch {
		case err != nil && named != "":
			return nil, err
		case err != nil:
		case s.finder.Confined() && s.sampled.First.Run == nil && (file.BuildID == "" || mapping.BuildID == ""):
			file.Close() // nothing shows that it belongs to the profile
		case file.BuildID == mapping.BuildID || file.BuildID == "" || mapping.BuildID == "":
			return file, nil
		default:
			file.Close()
			problem = fmt.Errorf("%s is not the build that was profiled (its build ID is %s, not %s): name that with --binary, or profile again", name, file.BuildID, mapping.BuildID)
		}
	}
	return nil, problem
}

func (s *Session) disassemble(host query.Breakdown, file *executable.File) (DisassembledFunction, error) {
	linked := func(address uint64) uint64 {
		if m := host.Mapping; m.Limit > m.Start {
			address, _ = file.Address(address - m.Start + m.Offset)
		}
		return address
	}
	// A function and its wrapper for assembly have one name, and two bodies.
	var bodies []executable.Function
	for _, part := range host.Parts {
		body, ok := file.FunctionAt(linked(part.Address))
		if !ok || source.Symbol(body.Name).Plain() != source.Symbol(host.Function).Plain() {
			return DisassembledFunction{}, fmt.Errorf("the executable does not have %s where the profile does, so it is not the build that was profiled: name that with --binary, or profile again", host.Function)
		}
		bodies = append(bodies, body)
	}
	result := DisassembledFunction{Node: host.Node}
	for _, body := range slices.Compact(bodies) {
		code, err := file.Disassemble(body)
		if err != nil {
			return result, err
		}
		for _, in := range code {
			listed := Instruction{Address: in.Address, Text: in.Text, File: in.File, Line: in.Line}
			if found := s.finder.Find(s.functionIn(in.File, host), in.File); found != nil {
				listed.File = found.Path
				listed.Source, _ = found.Line(in.Line)
			}
			result.Instructions = append(result.Instructions, listed)
		}
	}
	// A caller's address is one before its return address, so within the call.
	for _, part := range host.Parts {
		after := sort.Search(len(result.Instructions), func(i int) bool { return result.Instructions[i].Address > linked(part.Address) })
		in := &result.Instructions[after-1]
		in.Cost = s.view.Cost(in.Flat+part.Flat, in.Cum+part.Cum)
	}
	if found := s.finder.Find(host.Function, host.File); found != nil {
		result.File = found.Path
		s.checkSource(query.Breakdown{Node: host.Node, StartLine: host.StartLine}, found)
	}
	result.Line = host.StartLine
	return result, nil
}

// functionIn names some function of a file, by which the file can be recognised.
func (s *Session) functionIn(file string, host query.Breakdown) string {
	if file != host.File {
		frames := s.view.Profile.Frames()
		if i := slices.IndexFunc(frames, func(f stacks.Frame) bool { return f.File == file }); i >= 0 {
			return frames[i].Function
		}
	}
	return host.Function
}
