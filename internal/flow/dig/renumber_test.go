package dig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/store"
)

func TestMatchLines(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"an insertion":         {"a|b", "x|a|y|b", "1 3"},
		"new indentation":      {"a|b", "if c {|\ta|\tb|}", "1 2"},
		"a removal":            {"a|b|c", "a|c", "0 -1 1"},
		"a removal at the end": {"a|b", "a", "0 -1"},
		"one line for another": {"a|b|c", "a|x|c", "0 1 2"},
		"out of a loop":        {"for {|p|q|r := f()|}", "r := f()|for {|p|q|}", "1 2 3 0 4"},
		"an edit among others": {"a|return count(f)", "a|r := bufio.NewReader(f)|return count(r)", "0 2"},
		"a rewrite":            {"a|p(q)|r(s)", "a|w(x)|y(z)", "0 -1 -1"},
	} {
		var got []string
		for _, f := range matchLines(strings.Split(c.before, "|"), strings.Split(c.after, "|")) {
			got = append(got, map[bool]string{true: "-"}[f.removed]+fmt.Sprint(f.index))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

// storedRun writes a run of one file, in which a line that ends in "// N" cost N.
func storedRun(t *testing.T, file, text string, withSource bool) (dir string) {
	t.Helper()
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "cpu", Unit: "count"}}})
	frame := stacks.Frame{File: file}
	for i, line := range strings.Split(text, "\n") {
		var cost int64
		if name, ok := strings.CutPrefix(line, "func "); ok {
			frame.Function, frame.StartLine = "main."+strings.TrimSuffix(name, "() {"), i+1
		} else if _, err := fmt.Sscanf(line[strings.LastIndex(line, "/")+1:], "%d", &cost); err == nil {
			frame.Line = i + 1
			b.Add([]stacks.FrameID{b.Frame(frame)}, []int64{cost})
		}
	}
	manifest := store.Manifest{Format: store.Format, Command: "run"}
	if withSource {
		manifest.Sources = map[string]store.Source{file: {Path: file, Copy: "copy.go"}}
	}
	var profile strings.Builder
	encoded, err := json.Marshal(manifest)
	err, dir = errors.Join(err, b.Profile().Write(&profile)), t.TempDir()
	for name, data := range map[string]string{"manifest.json": string(encoded), "execution.json": "{}", "cpu.pprof": profile.String(), "copy.go": text} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func difference(t *testing.T, base, current string) *Session {
	t.Helper()
	s, err := Open(store.Store{Dir: t.TempDir()}, Request{Sources: []string{current}, BaseSources: []string{base}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const oldText = `package main
func work() {
	same() // 5
	dropped() // 7
	kept()
	read(file, buffer) // 90
}
func helper() {
	spin() // 3
}`

func TestADifferenceFollowsCodeToAnotherFile(t *testing.T) {
	s := difference(t, storedRun(t, "/old/a.go", oldText, true), storedRun(t, "/new/b.go", `package main

import "bufio"

func work() {
	same() // 5
	kept()
	wrapped := bufio.NewReader(file) // 1
	read(wrapped, buffer) // 10
}`, true))
	listing, err := s.List(t.Context(), "main", false)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range listing.Functions {
		for _, line := range f.Lines {
			code, _, _ := strings.Cut(strings.TrimSpace(line.Source), "(")
			got = append(got, fmt.Sprint(line.Line, " ", line.InBase, " ", line.Cum, " ", code))
		}
	}
	want := []string{
		"5 false 0 func work", "6 false 0 same", "4 true -7 dropped", "7 false 0 kept",
		"8 false 1 wrapped := bufio.NewReader", "9 false -80 read", "10 false 0 }",
		"8 true 0 func helper", "9 true -3 spin", "10 true 0 }",
	}
	if !slices.Equal(got, want) || len(listing.Warnings) > 0 {
		t.Errorf("got %q and the warnings %v, want %q", got, listing.Warnings, want)
	}
}

func TestWithoutSourceALineKeepsItsPlaceInItsFunction(t *testing.T) {
	moved := strings.NewReplacer("package main", "package main\n\nimport \"bufio\"", "90", "10").Replace(oldText)
	s := difference(t, storedRun(t, "/missing/a.go", oldText, false), storedRun(t, "/missing/a.go", moved, false))
	if rows := s.Top(query.Lines, false, query.Trim{}).Rows; len(rows) != 1 || rows[0].Line != 8 || rows[0].Flat != -80 {
		t.Errorf("got %+v, want only line 8", rows)
	}
}
