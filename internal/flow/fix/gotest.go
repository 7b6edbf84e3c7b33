package fix

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
)

// An outcome is what go test said of one package.
type outcome struct {
	ok       bool
	unbuilt  bool // the compiler or go vet refused it
	panicked bool
	elapsed  time.Duration
	passed   []string          // tests and subtests, in the order that they ended
	failed   []string          // the same; also those cut off by a crash or a timeout
	output   map[string]string // the first telling line, by test; "" is the package
}

// goTest runs the tests of packages, and returns an outcome for each.
func goTest(ctx context.Context, tool gotool.Tool, flags, packages []string) (map[string]*outcome, error) {
	cmd, done, err := tool.Invocation("test", slices.Concat([]string{"-json"}, packages, flags)...)
	if err != nil {
		return nil, err
	}
	defer done()
	events := &eventLog{outcomes: map[string]*outcome{}, buildErrors: map[string]string{}, running: map[string][]string{}}
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = events, &stderr
	exit, err := cmd.Run(ctx)
	if err != nil {
		return nil, err
	}
	messages := append(slices.Collect(maps.Values(events.buildErrors)), stderr.String())
	if err := gotool.MachineFault(exit, strings.Join(messages, "\n")); err != nil {
		return nil, err
	}
	for _, pkg := range packages {
		if events.outcomes[pkg] == nil {
			return nil, &gotool.BuildError{Target: "go test " + pkg, Output: strings.TrimSpace(stderr.String())}
		}
	}
	return events.outcomes, nil
}

// An eventLog reads the output of go test -json as it is written, since tests
// can print far more than is worth keeping.
type eventLog struct {
	outcomes    map[string]*outcome
	buildErrors map[string]string   // by the import path of the build
	running     map[string][]string // tests by package
	partial     []byte
}

type testEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
	Elapsed                       float64
}

func (l *eventLog) Write(data []byte) (int, error) {
	l.partial = append(l.partial, data...)
	for {
		line, rest, ok := bytes.Cut(l.partial, []byte("\n"))
		if !ok {
			return len(data), nil
		}
		// Old toolchains mix plain text among the events.
		if e := new(testEvent); json.Unmarshal(line, e) == nil {
			l.add(e)
		}
		l.partial = rest
	}
}

func (l *eventLog) add(e *testEvent) {
	line := strings.TrimSpace(e.Output)
	if e.Action == "build-output" && l.buildErrors[e.ImportPath] == "" && !strings.HasPrefix(line, "#") {
		l.buildErrors[e.ImportPath] = gotool.WithoutOverlayPaths(line)
	}
	if e.Package == "" {
		return
	}
	o := l.outcomes[e.Package]
	if o == nil {
		o = &outcome{output: map[string]string{}}
		l.outcomes[e.Package] = o
	}
	ended := e.Action == "pass" || e.Action == "fail" || e.Action == "skip"
	switch {
	case e.Action == "run":
		l.running[e.Package] = append(l.running[e.Package], e.Test)
	case e.Action == "output":
		crash := strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
		o.panicked = o.panicked || crash
		if crash || o.output[e.Test] == "" && !strings.HasPrefix(line, "=== ") && !strings.HasPrefix(line, "--- ") {
			o.output[e.Test] = line
		}
	case ended && e.Test != "":
		l.running[e.Package] = slices.DeleteFunc(l.running[e.Package], func(name string) bool { return name == e.Test })
		switch e.Action {
		case "fail":
			o.failed = append(o.failed, e.Test)
		case "pass":
			o.passed = append(o.passed, e.Test)
		}
	case ended:
		o.ok, o.elapsed = e.Action != "fail", time.Duration(e.Elapsed*float64(time.Second))
		if o.unbuilt = e.FailedBuild != ""; o.unbuilt {
			o.output[""] = l.buildErrors[e.FailedBuild]
		}
		if cutOff := l.running[e.Package]; !o.ok && len(cutOff) > 0 {
			o.failed, o.panicked = append(o.failed, cutOff...), true
		}
	}
}

// describe names a test that failed, with the first thing that it said.
func (o *outcome) describe(test string) string {
	if o.output[test] == "" {
		return test + " fails"
	}
	return fmt.Sprintf("%s fails: %s", test, abridge(o.output[test]))
}

func abridge(line string) string {
	const limit = 120
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return line
}

// topLevel returns the test functions that the named tests and subtests are in.
func topLevel(tests []string) []string {
	var names []string
	for _, test := range tests {
		if name, _, _ := strings.Cut(test, "/"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
