package executable

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

// An Instruction is a machine instruction, in the syntax of Go's assembler.
type Instruction struct {
	Address uint64
	Size    int
	Text    string // "?" if it could not be decoded
	File    string // the innermost position, in inlined code
	Line    int
}

// maxFunctionSize is a hundred times the largest function in the go command.
const maxFunctionSize = 16 << 20

// Disassemble decodes a function, without the padding after it.
func (f *File) Disassemble(fn Function) ([]Instruction, error) {
	if f.arch == "" {
		return nil, errors.New("only amd64, 386 and arm64 code can be disassembled")
	}
	if fn.End-fn.Start > maxFunctionSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB of code", fn.Name, maxFunctionSize>>20)
	}
	code := make([]byte, fn.End-fn.Start)
	if n, err := f.text.ReadAt(code, int64(fn.Start-f.textAddr)); n == 0 {
		return nil, fmt.Errorf("reading the code of %s: %w", fn.Name, err)
	}
	var instructions []Instruction
	for address := fn.Start; len(code) > 0; {
		in := Instruction{Address: address}
		in.Text, in.Size = f.decode(code, address)
		in.File, in.Line, _ = f.table.PCToLine(address)
		instructions = append(instructions, in)
		code, address = code[min(in.Size, len(code)):], address+uint64(in.Size)
	}
	if padding := slices.IndexFunc(instructions, func(in Instruction) bool { return in.Line < 0 }); padding > 0 {
		instructions = instructions[:padding]
	}
	return instructions, nil
}

func (f *File) decode(code []byte, address uint64) (text string, size int) {
	// Only the start of a function is named, so jumps within one keep their addresses.
	symbol := func(target uint64) (string, uint64) {
		if fn, ok := f.FunctionAt(target); ok && fn.Start == target {
			return fn.Name, target
		}
		return "", 0
	}
	if f.arch == "arm64" {
		in, err := arm64asm.Decode(code)
		if err != nil {
			return "?", 4
		}
		return arm64asm.GoSyntax(in, address, symbol, nil), 4
	}
	bits := 64
	if f.arch == "386" {
		bits = 32
	}
	in, err := x86asm.Decode(code, bits)
	if err != nil || in.Len == 0 || in.Op == 0 {
		return "?", 1
	}
	return x86asm.GoSyntax(in, address, symbol), in.Len
}
