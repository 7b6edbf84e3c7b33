package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

// An outcome is what go test said of one package.
type outcome struct {
	ok       bool
	unbuilt  bool // the compiler or go vet refused it
	crashed  bool
	timedOut bool
	elapsed  time.Duration
	passed   []string // tests and subtests, in the order that they ended
	failed   []string // the same; also those cut off by a crash or a time-out
	running  []string

	took map[string]time.Duration // by each test function that ended

	output map[string]*proc.Transcript // by test; "" is the package, or its build
}

// said returns what a test printed.
func (o *outcome) said(test string) string {
	if o.output[test] == nil {
		return ""
	}
	return o.output[test].String()
}

// goTest runs the tests of packages, and returns an outcome for each.
func goTest(ctx context.Context, tool gotool.Tool, flags, packages []string) (map[string]*outcome, error) {
	cmd, done, err := tool.Invocation("test", slices.Concat([]string{"-json"}, packages, flags)...)
	if err != nil {
		return nil, err
	}
	defer done()
	events := &eventLog{outcomes: map[string]*outcome{}, buildOutput: map[string]string{}}
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = events, &stderr
	exit, err := cmd.Run(ctx)
	if err != nil {
		return nil, err
	}
	messages := append(slices.Collect(maps.Values(events.buildOutput)), stderr.String())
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
	buildOutput map[string]string // by the import path of the build
	partial     []byte
}

type testEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
	Elapsed                       float64
}

func (e *testEvent) duration() time.Duration { return time.Duration(e.Elapsed * float64(time.Second)) }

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
	if e.Action == "build-output" && !strings.HasPrefix(e.Output, "#") {
		l.buildOutput[e.ImportPath] += gotool.WithoutOverlayPaths(e.Output)
	}
	if e.Package == "" {
		return
	}
	o := l.outcomes[e.Package]
	if o == nil {
		o = &outcome{took: map[string]time.Duration{}, output: map[string]*proc.Transcript{}}
		l.outcomes[e.Package] = o
	}
	switch e.Action {
	case "run":
		o.running = append(o.running, e.Test)
	case "output":
		o.print(e.Test, e.Output)
	case "pass", "fail", "skip":
		if e.Test != "" {
			o.endTest(e)
			return
		}
		o.ok, o.elapsed = e.Action != "fail", max(o.elapsed, e.duration())
		if o.unbuilt = e.FailedBuild != ""; o.unbuilt {
			delete(o.output, "")
			o.print("", l.buildOutput[e.FailedBuild])
		}
		if !o.ok && len(o.running) > 0 {
			o.failed, o.crashed = append(o.failed, o.running...), true
		}
	}
}

func (o *outcome) print(test, text string) {
	line := strings.TrimSpace(text)
	if strings.HasPrefix(line, "=== ") || strings.HasPrefix(line, "--- ") {
		return // the testing package's own
	}
	o.crashed = o.crashed || strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ")
	o.timedOut = o.timedOut || strings.HasPrefix(text, "panic: test timed out") || strings.HasPrefix(text, "*** Test killed")
	if o.output[test] == nil {
		o.output[test] = new(proc.Transcript)
	}
	_, _ = o.output[test].Write([]byte(text)) // it cannot fail
}

func (o *outcome) endTest(e *testEvent) {
	o.running = slices.DeleteFunc(o.running, func(name string) bool { return name == e.Test })
	// A package whose result is cached takes no time, but its tests keep theirs.
	if !strings.Contains(e.Test, "/") {
		o.elapsed, o.took[e.Test] = o.elapsed+e.duration(), e.duration()
	}
	switch e.Action {
	case "fail":
		o.failed = append(o.failed, e.Test)
	case "pass":
		o.passed = append(o.passed, e.Test)
		delete(o.output, e.Test)
	}
}

// topLevel returns the test functions that the named tests and subtests are in.
func topLevel(tests ...string) []string {
	var names []string
	for _, test := range tests {
		if name, _, _ := strings.Cut(test, "/"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
