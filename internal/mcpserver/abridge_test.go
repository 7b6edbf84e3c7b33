package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/proc"
)

func TestAbridgingKeepsWhatDecides(t *testing.T) {
	var checks, lines []any
	for i := range 500 {
		checks = append(checks, map[string]any{"status": "passed", "output": strings.Repeat("ok\n", 2000)})
		lines = append(lines, map[string]any{"line": i, "cum": json.Number("0")})
	}
	checks[400] = map[string]any{"status": "failed"}
	lines[300] = map[string]any{"line": 300, "cum": json.Number("7")}
	patch := strings.Repeat("+a line\n", 600)
	whole := map[string]any{"verdict": "differs", "checks": checks, "patch": patch, "functions": []any{map[string]any{"lines": lines}}}

	data, _ := json.Marshal(abridgeDocument(whole, "answer.json"))
	var got struct {
		Verdict, Patch string
		Checks         []struct{ Status string }
		Functions      []struct{ Lines []struct{ Line int } }
		Abridged       struct{ Omitted map[string]int }
	}
	if err := json.Unmarshal(data, &got); err != nil || len(data) > documentLimit {
		t.Fatalf("%d bytes, error %v", len(data), err)
	}
	if got.Verdict != "differs" || got.Patch != patch {
		t.Error("the verdict or the patch was changed")
	}
	if got.Checks[len(got.Checks)-1].Status != "failed" {
		t.Errorf("the failed check is not the last of %v", got.Checks)
	}
	if !slices.Contains(got.Functions[0].Lines, struct{ Line int }{300}) {
		t.Errorf("the costly line is not among %v", got.Functions[0].Lines)
	}
	if n := got.Abridged.Omitted["checks"] + len(got.Checks); n != 500 {
		t.Errorf("%d checks are accounted for, want 500", n)
	}
}

func TestAbridgedTextKeepsBothEnds(t *testing.T) {
	got := abridgeText("first\n"+strings.Repeat("é", 9000)+"\nlast\n", 100, "")
	if !strings.HasPrefix(got, "first\n[") || !strings.HasSuffix(got, "]\nlast\n") {
		t.Errorf("got %q", got)
	}
}

func TestWhatCountsAsFailure(t *testing.T) {
	for _, tt := range []struct {
		judges bool
		status int
		json   string
		fails  bool
	}{
		{true, 1, `{"verdict": "differs"}`, false},
		{true, 2, `{"verdict": "unproved"}`, false},
		{true, 2, `{"error": "no such revision"}`, true},
		{false, 2, `{"benchmarks": []}`, true},
		{false, 2, ``, true}, // a crash
	} {
		result, err := tool{judges: tt.judges}.answer(outcome{exit: proc.Exit{Status: tt.status}, json: []byte(tt.json)}, t.TempDir(), false)
		if fails := err != nil || result.IsError; fails != tt.fails {
			t.Errorf("%+v: failure is %v", tt, fails)
		}
	}
}

func TestLogTellsStepsFromOutput(t *testing.T) {
	l := newLog()
	fmt.Fprint(l, strings.Repeat("x", 3*tailLimit), "\nwhet: buil")
	fmt.Fprint(l, "ding\npanic: oh")
	if tail := l.tail(); l.current != "building" || !strings.HasSuffix(tail, "x\npanic: oh") || len(tail) > 2*tailLimit {
		t.Errorf("the step is %q and the tail %q", l.current, tail)
	}
}

func TestLoadStaysOnThisMachine(t *testing.T) {
	for address, allowed := range map[string]bool{
		"http://localhost:8080/": true, "http://127.0.0.1:1/x": true, "http://[::1]:80": true,
		"http://example.invalid/": false, "http://localhost@example.invalid/": false,
	} {
		if c := (profileArguments{target: target{Load: address}}).command(); (c.err == nil) != allowed {
			t.Errorf("%s: error %v", address, c.err)
		}
	}
}
