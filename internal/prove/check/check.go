// Package check defines the result of one check of a change. The checks
// themselves are in the directories below it.
//
// A result is data. Only package render turns it into sentences.
package check

import "github.com/whet/whet/internal/stats"

// A Kind names a check.
type Kind string

// The kinds of check.
const (
	Build        Kind = "build"        // the change compiles
	Tests        Kind = "tests"        // the base's tests and the change's own pass
	Output       Kind = "output"       // a program prints and writes the same
	Differential Kind = "differential" // a function does the same on the same inputs
	Race         Kind = "race"         // new shared state is safe for concurrent calls
	Coverage     Kind = "coverage"     // every changed line ran in a comparison
	Speed        Kind = "speed"        // something is faster, and nothing slower
)

// A Status is how a check ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Unknown Status = "unknown" // evidence is missing
)

// A Cause says why a check failed or is unknown. Each check defines its own.
type Cause string

// A Result is the outcome of one check on one package, function or program.
type Result struct {
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	Cause  Cause  `json:"cause,omitempty"`

	Package  string `json:"package,omitempty"`
	Function string `json:"function"` // the changed function, or "" if the check is of no single one
	// Name is the test, the benchmark or the file that the result is about.
	Name string `json:"name,omitempty"`
	// Message is the result as a sentence, which package render fills in.
	Message string `json:"message,omitempty"`

	// Output is what the compiler, a test or the race detector printed.
	Output         string          `json:"output,omitempty"`
	Counterexample *Counterexample `json:"counterexample,omitempty"`
	// Lines are the changed lines that no comparison ran.
	Lines []Line `json:"lines,omitempty"`
	// Covered are the changed lines that some comparison ran.
	Covered []Line `json:"covered,omitempty"`
	// Calls is the evidence of a differential or race check.
	Calls *Calls `json:"calls,omitempty"`

	// Count is how many tests passed, or how many files, requests or benchmarks were compared.
	Count int `json:"count,omitempty"`
	// Conditions are the ways in which an output check disturbed the runs: all
	// that it compared, or the one in which they differ.
	Conditions []Condition `json:"conditions,omitempty"`
	// Figure is the measurement that decided a speed check.
	Figure *Figure `json:"figure,omitempty"`
	// Loss is what a speed check ruled out.
	Loss *Loss `json:"loss,omitempty"`
}

// A Condition is a way to disturb a run, such as by making its writes fail.
type Condition string

// A Figure compares one quantity before and after a change.
type Figure struct {
	Unit   string       `json:"unit,omitempty"`
	Before float64      `json:"before"`
	After  float64      `json:"after"`
	Change stats.Change `json:"change"`
}

// A Loss says how much slower a change could be, for all that was measured.
type Loss struct {
	// Bound is the largest upper end of any interval, in percent. It is negative
	// if everything is faster, and nil if some interval has no end.
	Bound *float64 `json:"bound_percent"`
	// Limit is the largest bound that a proof accepts.
	Limit float64 `json:"limit_percent"`
}

// A Counterexample is an input on which the two versions differ.
type Counterexample struct {
	Input  string `json:"input"` // Go statements, or a command line
	Before string `json:"before"`
	After  string `json:"after"`
	// Observed names what differs, such as "result 1" or "standard output".
	Observed string `json:"observed,omitempty"`
	// Line is the first line of an output that differs, from 1, which Before and
	// After then hold.
	Line int `json:"line,omitempty"`
	// Test is a Go test file that passes before the change and fails after it.
	Test string `json:"test,omitempty"`
}

// A Line is a line of the changed version.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Calls counts the inputs on which the two versions of a function were compared.
type Calls struct {
	Recorded  int `json:"recorded"`  // made by the tests or the workload
	Generated int `json:"generated"` // boundary values, constants and random values
	Fuzzed    int `json:"fuzzed"`    // from coverage-guided fuzzing
	// Through lists the functions that were called to reach it.
	Through []string `json:"through,omitempty"`
	// Effect is the call that kept generated inputs from it, such as "os.OpenFile".
	Effect string `json:"effect,omitempty"`
	// Argument is a type that did so, since no value of it can be built.
	Argument string `json:"argument,omitempty"`
}
