package concurrency

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

// The recordings are made by testdata/record.sh, on two cores.

func load(t *testing.T, name string) Input {
	t.Helper()
	f, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var in Input
	if in.Timeline, err = timeline.Read(t.Context(), z); err != nil {
		t.Fatal(err)
	}
	return in
}

func kinds(r Report) []finding.Kind {
	var list []finding.Kind
	for _, f := range r.Findings {
		list = append(list, f.Kind)
	}
	return list
}

// lineOf returns the text of a line of this repository, named as under -trimpath.
func lineOf(file string, line int) string {
	text, _ := os.ReadFile("../../../" + strings.TrimPrefix(file, "github.com/whet/whet/"))
	return source.Line(text, line)
}

// Each scenario is named for the one finding that it must get.
func TestScenarios(t *testing.T) {
	recordings, _ := filepath.Glob("testdata/*-machine/*.trace.gz")
	if len(recordings) < 50 {
		t.Fatalf("only %d recordings", len(recordings))
	}
	for _, file := range recordings {
		t.Run(strings.TrimPrefix(filepath.ToSlash(file), "testdata/"), func(t *testing.T) {
			name := strings.TrimSuffix(filepath.Base(file), ".trace.gz")
			kind, _, _ := strings.Cut(name, ".")
			r := Diagnose(load(t, file))
			if _, err := json.Marshal(r); err != nil {
				t.Error(err)
			}
			if kind == "healthy" {
				if len(r.Findings) > 0 {
					t.Errorf("a healthy program got %+v", r.Findings)
				}
				return
			}
			if len(r.Findings) == 0 || r.Findings[0].Kind != finding.Kind(kind) {
				t.Fatalf("got %v, want %s first", kinds(r), kind)
			}
			f := r.Findings[0]
			if f.Share <= 0 || f.Share > 1 || f.Summary == "" || f.Reason == "" || f.Advice == "" || f.Cost == "" {
				t.Errorf("incomplete finding: %+v", f)
			}
			marked := func(s finding.Site) bool { return slices.Contains(strings.Fields(lineOf(s.File, s.Line)), name) }
			// The code that a serial scenario runs is a helper, which the marked line calls.
			if !marked(finding.Site{File: f.File, Line: f.Line}) && (kind != "serial" || !slices.ContainsFunc(f.Sites, marked)) && name != "goroutine-leak.body" {
				t.Errorf("blames %s:%d: %s", f.File, f.Line, lineOf(f.File, f.Line))
			}
		})
	}
}

func TestCases(t *testing.T) {
	for _, c := range []struct {
		name string
		want []finding.Kind
		line string // the first finding's, or one of its sites'
		says string
	}{
		{"mandelbrot-seq", []finding.Kind{finding.Serial}, "paintRow(img, y)", "Nothing runs in parallel"},
		{"mandelbrot-pixel", []finding.Kind{finding.TinyGoroutines}, "wg.Go(func() { paint(img, x, y) })", "too small"},
		{"mandelbrot-row", nil, "", ""},
		{"mandelbrot-unbuffered", []finding.Kind{finding.ChannelHandoff}, "for p := range pixels", "workers (main.go:"},
		{"mandelbrot-buffered", nil, "", ""},
		{"blur", []finding.Kind{finding.Serial}, "encoder.Encode(w, img)", "Amdahl"},
		{"blur-fast", nil, "", ""},
		{"quicksort", []finding.Kind{finding.TinyGoroutines}, "wg.Go(func() { quicksort(", "too small"},
		{"quicksort-fast", nil, "", ""},
		{"sieve", []finding.Kind{finding.ChannelHandoff, finding.GoroutineLeak}, "out <- i", "one at a time"},
		{"fetch", []finding.Kind{finding.IOBound}, "http.Get(", "More concurrency will help, and more cores will not"},
		{"fetch-fast", nil, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := Diagnose(load(t, "testdata/cases/"+c.name+".trace.gz"))
			if !slices.Equal(kinds(r), c.want) {
				t.Fatalf("got %+v, want %v", r.Findings, c.want)
			}
			if c.want == nil {
				return
			}
			f := r.Findings[0]
			lines := lineOf(f.File, f.Line)
			for _, s := range f.Sites {
				lines += "\n" + lineOf(s.File, s.Line)
			}
			if !strings.Contains(lines, c.line) {
				t.Errorf("names the lines\n%s\nwant %s", lines, c.line)
			}
			if text := f.Summary + f.Reason + f.Advice; !strings.Contains(text, c.says) {
				t.Errorf("says %s\nwant %s", text, c.says)
			}
		})
	}
}

func TestSieveLeaksAtItsGoStatement(t *testing.T) {
	f := Diagnose(load(t, "testdata/cases/sieve.trace.gz")).Findings[1]
	if !strings.Contains(lineOf(f.File, f.Line), "go filter(") {
		t.Errorf("got %+v", f)
	}
}

func TestLockFindingNamesTheSlowHolderAndItsWaiters(t *testing.T) {
	f := Diagnose(load(t, "testdata/quiet-machine/lock-contention.cache.trace.gz")).Findings[0]
	var roles []string
	for _, s := range f.Sites {
		roles = append(roles, s.Role+" "+s.Function)
	}
	if f.Function != "slowRefresh.func2" || !slices.Contains(roles, "waits at slowRefresh.func1") || !slices.Contains(roles, "blocks at slowRefresh.func2") {
		t.Errorf("holder %s, with %q", f.Function, roles)
	}
}

func TestSummary(t *testing.T) {
	s := Diagnose(load(t, "testdata/quiet-machine/serial.tail.trace.gz")).Summary
	// It runs 96 ms of work on two cores, and then 100 ms on one.
	if s.SerialShare < 0.6 || s.SerialShare > 0.75 || s.Parallelism < 1.25 || s.Parallelism > 1.4 || s.Goroutines != 33 {
		t.Errorf("serial share %v, parallelism %v, %d goroutines", s.SerialShare, s.Parallelism, s.Goroutines)
	}
	if early, late := s.Course[10].Utilisation, s.Course[50].Utilisation; early < 0.9 || late < 0.45 || late > 0.55 {
		t.Errorf("the cores are %v used early and %v late", early, late)
	}
	if s.FirstDelay < s.Delay.Total*9/10 {
		t.Errorf("of %v waiting for a core, only %v came before first runs", s.Delay.Total, s.FirstDelay)
	}
}
