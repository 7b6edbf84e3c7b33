package executable

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

//go:noinline
func callsGosched() { runtime.Gosched(); runtime.GC() }

func TestDisassembleThisBinary(t *testing.T) {
	callsGosched()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	f, err := Open(self)
	if err != nil && runtime.GOOS == "windows" || err == nil && f.arch == "" {
		t.Skip("this test binary is stripped, or for another architecture")
	} else if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	entry := f.table.LookupFunc("github.com/whet/whet/internal/read/executable.callsGosched").Entry
	fn, ok := f.FunctionAt(entry + 4)
	if !ok || fn.Start != entry {
		t.Fatalf("FunctionAt(%#x) = %v, %v", entry+4, fn, ok)
	}
	code, err := f.Disassemble(fn)
	if err != nil {
		t.Fatal(err)
	}
	call := slices.IndexFunc(code, func(in Instruction) bool { return in.Text == "CALL runtime.GC(SB)" })
	if call < 0 || filepath.Base(code[call].File) != "executable_test.go" || code[call].Line != 13 {
		t.Errorf("no call of runtime.GC on line 13 in %v", code)
	}
	if last := code[len(code)-1].Text; !strings.HasPrefix(last, "JMP") {
		t.Errorf("the function ends with %s, want the jump back from growing the stack", last)
	}
}

func TestOpenRefusesOtherFiles(t *testing.T) {
	if _, err := Open("executable.go"); err == nil || !strings.Contains(err.Error(), "executable.go: not a Go executable") {
		t.Errorf("got %v", err)
	}
}
