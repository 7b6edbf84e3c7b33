package agent

import (
	"maps"
	"regexp"
	"slices"
)

// A hook makes a package of the standard library call the agent. Its edits keep
// each line where it was, and the compiler checks them.
type hook struct {
	edits    []edit
	optional []edit // are of files that only some releases have
	file     string // is added to the package
}

type edit struct{ file, pattern, replacement string }

// YieldHook is the function that a binary has if the agent will leave the
// tracer to the program when that asks for it.
const YieldHook = "0whetagent/hook.yieldTracer"

var hooks = map[string]hook{
	// These are all at the start of an exported function, so they rely on nothing
	// but that package testing works its timers through its own exported methods.
	"testing": {
		edits: []edit{
			{"benchmark.go", `(?m)^func \((\w+) \*B\) ((?:Start|Stop|Reset)Timer)\(\) \{`, `$0 whetBefore($1, "$2"); defer whetAfter($1, "$2");`},
			{"benchmark.go", `(?m)^func \((\w+) \*B\) Run\(.*\{`, `$0 whetBefore($1, "Run");`},
			{"allocs.go", `(?m)^func AllocsPerRun\(.*\{`, `$0 whetPause(1); defer whetPause(-1);`},
			{"testing.go", `(?m)^func \(\w+ \*M\) Run\(.*\{`, `$0 defer whetTestsEnded();`},
		},
		file: `package testing

import (
	"time"
	_ "unsafe"
)

// A B without a name is one that testing.Benchmark made.
func whetBefore(b *B, method string) {
	if b.Name() != "" {
		whetBeforeTimer(b, method)
	}
}

func whetAfter(b *B, method string) {
	var elapsed time.Duration
	if method == "StopTimer" { // otherwise this would read the clock on the benchmark's time
		elapsed = b.Elapsed()
	}
	whetAfterTimer(b, method, b.N, elapsed)
}

//go:linkname whetBeforeTimer 0whetagent/hook.beforeTimer
func whetBeforeTimer(any, string)

//go:linkname whetAfterTimer 0whetagent/hook.afterTimer
func whetAfterTimer(any, string, int, time.Duration)

//go:linkname whetPause 0whetagent/hook.pause
func whetPause(int)

//go:linkname whetTestsEnded 0whetagent/hook.testsEnded
func whetTestsEnded()
`,
	},

	// The runtime has one CPU profiler, so the program's profile is fed from the agent's.
	"runtime/pprof": {
		edits: []edit{
			{"pprof.go", `(?m)^(\s+)runtime\.SetCPUProfileRate\(`, `${1}whetSetRate(`},
			{"pprof.go", `= readProfile\(\)`, `= whetReadProfile()`},
		},
		file: `package pprof

import "unsafe"

func init() { whetLabels(func(tag unsafe.Pointer) string { return (*labelMap)(tag).String() }) }

//go:linkname whetLabels 0whetagent/hook.labels
func whetLabels(func(unsafe.Pointer) string)

//go:linkname whetSetRate 0whetagent/hook.setRate
func whetSetRate(int)

//go:linkname whetReadProfile 0whetagent/hook.readProfile
func whetReadProfile() ([]uint64, []unsafe.Pointer, bool)
`,
	},

	// It has one tracer too, and the program's use of it comes first.
	"runtime/trace": {
		edits:    []edit{{"trace.go", `(?m)^func Start\(.*\{`, `$0 whetYield();`}},
		optional: []edit{{"flightrecorder.go", `(?m)^func \(\w+ \*FlightRecorder\) Start\(.*\{`, `$0 whetYield();`}},
		file: `package trace

import _ "unsafe"

//go:linkname whetYield ` + YieldHook + `
func whetYield()
`,
	},

	// The profiler's timer outlives exec, and its signal would kill the new program.
	"syscall": {
		edits: []edit{{"exec_unix.go", `(?m)^func Exec\(.*\{`, `$0 whetBeforeExec();`}},
		file: `package syscall

import _ "unsafe"

//go:linkname whetBeforeExec 0whetagent/hook.beforeExec
func whetBeforeExec()
`,
	},
}

// Hooks returns the files to lay over a standard library, so that those of its
// packages for which wanted reports true call the agent. Files are named from
// GOROOT/src, with slashes. A package that an edit does not fit is left alone.
func Hooks(read func(name string) ([]byte, error), wanted func(importPath string) bool) map[string][]byte {
	files := map[string][]byte{}
	for pkg, h := range hooks {
		if wanted(pkg) {
			maps.Copy(files, h.apply(pkg, read))
		}
	}
	return files
}

func (h hook) apply(pkg string, read func(name string) ([]byte, error)) map[string][]byte {
	files := map[string][]byte{pkg + "/whet_agent.go": []byte(h.file)}
	edits := slices.Clone(h.edits)
	for _, e := range h.optional {
		if _, err := read(pkg + "/" + e.file); err == nil {
			edits = append(edits, e)
		}
	}
	for _, e := range edits {
		name := pkg + "/" + e.file
		if files[name] == nil {
			files[name], _ = read(name) // then the edit does not fit
		}
		pattern := regexp.MustCompile(e.pattern)
		if !pattern.Match(files[name]) {
			return nil
		}
		files[name] = pattern.ReplaceAll(files[name], []byte(e.replacement))
	}
	return files
}
