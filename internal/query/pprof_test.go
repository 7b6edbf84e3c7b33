package query

import (
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/stacks/synthetic"
)

var pprofPath = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "tool", "-n", "pprof").Output() })

// runPprof returns what go tool pprof prints, with exact figures.
func runPprof(t *testing.T, v *View, args ...string) string {
	t.Helper()
	path, err := pprofPath()
	if err != nil {
		t.Fatal(err)
	}
	args = append([]string{"-symbolize=none", "-unit=" + v.Unit, "-nodefraction=0"}, args...)
	out, err := exec.Command(strings.TrimSpace(string(path)), args...).Output()
	if err != nil {
		t.Fatalf("pprof %s: %v", args, err)
	}
	return string(out)
}

func save(t *testing.T, write func(io.Writer) error) (string, *stacks.Profile) {
	t.Helper()
	var data strings.Builder
	if err := write(&data); err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(t.TempDir(), "profile.pb.gz")
	if err := os.WriteFile(name, []byte(data.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := stacks.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return name, p
}

func mustView(t *testing.T, p *stacks.Profile, options Options) *View {
	t.Helper()
	v, err := NewView(p, options)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// checkTop compares the total, and every row's name, figures and order.
func checkTop(t *testing.T, v *View, granularity Granularity, trim Trim, args ...string) {
	t.Helper()
	out := runPprof(t, v, append([]string{"-top"}, args...)...)
	want := []string{regexp.MustCompile(`of (\d+)\D* total`).FindStringSubmatch(out)[1]}
	row := regexp.MustCompile(`(?m)^ *(-?\d+)\S* +\S+% +\S+% +(-?\d+)\S* +\S+% +(.*?)( \(.*inline\))?$`)
	for _, m := range row.FindAllStringSubmatch(out, -1) {
		want = append(want, m[1]+" "+m[2]+" "+m[3])
	}
	top := v.Top(granularity, slices.Contains(args, "-cum"), trim)
	got := []string{fmt.Sprint(top.Total)}
	for _, r := range top.Rows {
		got = append(got, fmt.Sprint(r.Flat, " ", r.Cum, " ", r.Place))
	}
	if len(want) < 2 {
		t.Fatalf("pprof printed no rows:\n%s", out)
	}
	if granularity != Functions { // ties are broken by the text of the line number
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var program = synthetic.Program{Functions: 40, MaxDepth: 16}

func TestTopAgreesWithPprof(t *testing.T) {
	name, p := save(t, program.Profile(500, 1).Write)
	baseName, base := save(t, program.Profile(300, 2).Write)
	for flags, test := range map[string]struct {
		Options
		Granularity
		Trim
	}{
		"-flat":                      {},
		"-cum":                       {},
		"-lines":                     {Granularity: Lines},
		"-filefunctions":             {Granularity: FileFunctions},
		"-noinlines":                 {Options: Options{NoInlines: true}},
		"-sample_index=samples":      {Options: Options{SampleIndex: "samples"}},
		"-nodefraction=0.2":          {Trim: Trim{Fraction: 0.2}},
		"-nodecount=7 -cum":          {Trim: Trim{Count: 7}},
		"-focus=f1$ -ignore=f2.$":    {Options: Options{Focus: "f1$", Ignore: "f2.$"}},
		"-focus=libc":                {Options: Options{Focus: "libc"}},
		"-hide=pkg[12] -show=file1":  {Options: Options{Hide: "pkg[12]", Show: "file1"}},
		"-focus=f7 -hide=f7":         {Options: Options{Focus: "f7", Hide: "f7"}},
		"-show_from=f11":             {Options: Options{ShowFrom: "f11"}},
		"-tagfocus=user=u1,u2":       {Options: Options{TagFocus: "user=u1,u2"}},
		"-tagfocus=u1,r2":            {Options: Options{TagFocus: "u1,r2"}},
		"-tagfocus=bytes=1kb:4kb":    {Options: Options{TagFocus: "bytes=1kb:4kb"}},
		"-tagignore=2kb:":            {Options: Options{TagIgnore: "2kb:"}},
		"-base=BASE":                 {Options: Options{Base: base}},
		"-base=BASE -lines":          {Options: Options{Base: base}, Granularity: Lines},
		"-diff_base=BASE":            {Options: Options{Base: base, DiffBase: true}},
		"-diff_base=BASE -normalize": {Options: Options{Base: base, DiffBase: true, Normalize: true}},

		"-focus=f3 -relative_percentages": {Options: Options{Focus: "f3", RelativePercentages: true}},
	} {
		t.Run(flags, func(t *testing.T) {
			args := strings.Fields(flags)
			for i := range args {
				args[i] = strings.Replace(args[i], "BASE", baseName, 1)
			}
			checkTop(t, mustView(t, p, test.Options), test.Granularity, test.Trim, append(args, name)...)
		})
	}
	t.Run("merged", func(t *testing.T) {
		merged, err := stacks.Merge(p, base)
		if err != nil {
			t.Fatal(err)
		}
		checkTop(t, mustView(t, merged, Options{}), Functions, Trim{}, name, baseName)
	})
	t.Run("exported", func(t *testing.T) {
		v := mustView(t, p, Options{Base: base, DiffBase: true})
		exported, _ := save(t, v.Profile.Write)
		checkTop(t, v, Lines, Trim{}, "-lines", exported)
	})
}

var sink []byte

// allocateRecursively makes objects too large for the heap profile to miss.
func allocateRecursively(depth int) {
	if sink = make([]byte, 16<<20); depth > 0 {
		allocateRecursively(depth - 1)
	}
}

func TestRealProfilesAgreeWithPprof(t *testing.T) {
	allocateRecursively(3)
	runtime.GC()
	for _, kind := range [][2]string{{"heap", "alloc_objects"}, {"heap", "inuse_space"}, {"allocs", ""}, {"goroutine", ""}} {
		name, p := save(t, func(w io.Writer) error { return pprof.Lookup(kind[0]).WriteTo(w, 0) })
		checkTop(t, mustView(t, p, Options{SampleIndex: kind[1]}), Functions, Trim{}, "-sample_index="+kind[1], name)
	}
}

func TestPeekAgreesWithPprof(t *testing.T) {
	name, p := save(t, program.Profile(500, 1).Write)
	v := mustView(t, p, Options{})
	peek, err := v.Peek(`\.f1$`, Functions)
	if err != nil {
		t.Fatal(err)
	}
	got, want := map[string]bool{}, map[string]bool{}
	for side, calls := range [][]Call{peek.Functions[0].Callers, peek.Functions[0].Callees} {
		for _, call := range calls {
			got[fmt.Sprint(side, " ", call.Value, " ", call.Function)] = true
		}
	}
	side, edge := 0, regexp.MustCompile(`^ +(\d+)ns +\S+% \|   (\S+)`)
	for line := range strings.Lines(runPprof(t, v, `-peek=\.f1$`, name)) {
		if m := edge.FindStringSubmatch(line); m != nil {
			want[fmt.Sprint(side, " ", m[1], " ", m[2])] = true
		} else if strings.Contains(line, "| example.com") {
			side++
		}
	}
	if len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
