package inspect

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/store"
)

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(name, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

func reportOf(t *testing.T, data []byte) Report {
	t.Helper()
	report, err := Source(t.Context(), store.Store{}, write(t, filepath.Join(t.TempDir(), "input"), data), 0)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// profileOf encodes a profile of one sample, with the same value for each type.
func profileOf(t *testing.T, frame stacks.Frame, value int64, types ...stacks.ValueType) []byte {
	t.Helper()
	b := stacks.NewBuilder(stacks.Header{Types: types})
	values := make([]int64, len(types))
	for i := range values {
		values[i] = value
	}
	b.Add([]stacks.FrameID{b.Frame(frame)}, values)
	var encoded bytes.Buffer
	if err := b.Profile().Write(&encoded); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func heapProfile(t *testing.T, frame stacks.Frame) []byte {
	t.Helper()
	return profileOf(t, frame, 100<<20, stacks.ValueType{Name: "alloc_space", Unit: "bytes"}, stacks.ValueType{Name: "inuse_space", Unit: "bytes"})
}

func TestAddressesAloneGetNoClaim(t *testing.T) {
	r := reportOf(t, profileOf(t, stacks.Frame{Address: 0x1000}, 500, stacks.ValueType{Name: "samples", Unit: "count"}))
	if r.Verdict != "" || len(r.Findings) > 0 || len(r.Warnings) != 1 || r.Warnings[0].Kind != "no-symbols" {
		t.Errorf("got %+v", r)
	}
}

func TestAHeapFileIsAsOfTheLastCollection(t *testing.T) {
	r := reportOf(t, heapProfile(t, stacks.Frame{Function: "main.keep", File: "/app/main.go", Line: 3}))
	if len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Reason, "as of the last collection") || !strings.Contains(r.Basis, "runtime.GC") {
		t.Errorf("got %+v", r)
	}
}

func TestAVariableIsChargedToItsOwnFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.go"), []byte("package main\n\nvar names = make([]int, 9)\nvar one = make([]int, 1)\n"))
	recorded := write(t, filepath.Join(dir, "b.go"), []byte("package main\n\nvar limit = 3\nvar two = make([]int, 2)\nvar table = make([]int, 5)\n"))
	type place struct {
		file string
		line int
	}
	for line, want := range map[int]place{3: {"a.go", 3}, 4: {"b.go", 0}, 5: {"b.go", 5}} {
		r := reportOf(t, heapProfile(t, stacks.Frame{Function: "main.init", File: filepath.ToSlash(recorded), Line: line}))
		if len(r.Findings) != 1 || (place{filepath.Base(r.Findings[0].File), r.Findings[0].Line}) != want {
			t.Errorf("line %d: got %+v, want %v", line, r.Findings, want)
		}
	}
}

func TestAGzippedTrace(t *testing.T) {
	trace, err := os.ReadFile("../../read/timeline/testdata/server.trace")
	if err != nil {
		t.Fatal(err)
	}
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write(trace)
	_ = z.Close()
	if got, want := reportOf(t, zipped.Bytes()), reportOf(t, trace); got.Trace == nil || got.Basis != want.Basis {
		t.Errorf("got %q, want %q", got.Basis, want.Basis)
	}
}
