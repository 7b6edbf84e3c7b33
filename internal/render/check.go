package render

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/output"
	"github.com/whet/whet/internal/prove/check/tests"
	"github.com/whet/whet/internal/unit"
)

// clause says what a check found, with no capital and no full stop, so that it
// can follow "Why not:". In a clause, "it" is the change.
func clause(r check.Result) string {
	switch r.Kind {
	case check.Build:
		if r.Status == check.Passed {
			return "it compiles"
		}
		return "it does not compile" + quoted(r.Output)
	case check.Tests:
		return testsClause(r)
	case check.Output:
		return outputClause(r)
	case check.Differential:
		return differentialClause(r)
	case check.Race:
		return raceClause(r)
	case check.Coverage:
		return coverageClause(r)
	}
	return speedClause(r)
}

// sentence is a check's clause, standing alone.
func sentence(r check.Result) string {
	text := clause(r)
	// A name from the user's code keeps its case.
	for _, name := range []string{r.Name, r.Function, "go ", "whet "} {
		if name != "" && strings.HasPrefix(text, name) {
			return text + "."
		}
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// quoted returns the first telling line of a tool's output, to end a clause.
func quoted(output string) string {
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			return ": " + abridge(strings.TrimSuffix(line, ":"))
		}
	}
	return ""
}

func testsClause(r check.Result) string {
	switch {
	case r.Status == check.Passed && r.Count == 0:
		return "no passing test depends on the changed code"
	case r.Status == check.Passed:
		return fmt.Sprintf("tests pass as before (%d)", r.Count)
	case r.Cause == tests.OutOfTime:
		return fmt.Sprintf("tests pass as before (%d), but there was no time for others, such as those of %s; whet prove runs them all", r.Count, r.Package)
	case r.Cause == tests.Compile:
		return "go test cannot build it" + quoted(r.Output)
	case r.Cause == tests.Vet:
		return "go test cannot vet it" + quoted(r.Output)
	case r.Cause == tests.Timeout:
		return cmp.Or(r.Name, "the test binary of "+r.Package) + " does not end in time"
	case r.Cause == tests.EndedEarly:
		return fmt.Sprintf("the tests end before %s has passed", r.Name)
	case r.Name == "":
		return "the test binary fails, though no test in it does"
	}
	return r.Name + " fails" + quoted(r.Output)
}

func outputClause(r check.Result) string {
	switch r.Status {
	case check.Passed:
		return sameOutputClause(r)
	case check.Unknown:
		return fmt.Sprintf("the original's %s varies too much between runs to be compared; make it repeat itself, as with a fixed seed", cmp.Or(r.Name, "output"))
	}
	if r.Cause == output.Crash {
		return "the server fails" + quoted(r.Output)
	}
	var when string
	for _, c := range r.Conditions {
		when = "when " + conditionClauses[c] + ", "
	}
	// A stored result has neither names nor contents.
	c, request := r.Counterexample, cmp.Or(r.Name, "a request")
	var how string
	switch {
	case c.Before == "" && c.After == "":
	case r.Cause == output.ExitStatus || r.Cause == output.ResponseStatus || r.Cause == output.FileMode:
		how = fmt.Sprintf(" from %s to %s", c.Before, c.After)
	case c.Line == 0:
		how = fmt.Sprintf(": it was %s, and is %s", c.Before, c.After)
	case len(r.Conditions) > 0 && c.Line == 1 && !strings.Contains(c.Before+c.After, "\n"):
		how = fmt.Sprintf(" from %q to %q", abridge(c.Before), abridge(c.After))
	default:
		how = fmt.Sprintf(": line %d was %q, and is %q", c.Line, abridge(c.Before), abridge(c.After))
	}
	file := strings.TrimSpace("file " + nearby(r.Name))
	switch r.Cause {
	case output.Timeout:
		return when + "the program is " + cmp.Or(c.After, "still running long after it should end")
	case output.File:
		return when + "the program's " + file + " changes" + how
	case output.FileMode:
		return when + "the mode of the program's " + file + " changes" + how
	case output.ResponseStatus:
		return when + "the status of " + request + " changes" + how
	case output.ResponseHeader:
		return when + "the header of the answer to " + request + " changes" + how
	case output.ResponseBody:
		return when + "the answer to " + request + " changes" + how
	}
	return when + "the program's " + c.Observed + " changes" + how
}

var conditionClauses = map[check.Condition]string{
	output.InputEnds:  "the input ends early",
	output.ReaderGone: "nothing reads the output",
	output.DeviceFull: "the output's device is full",
	output.SizeLimit:  "the last write to a file fails",
	output.Signal:     "a signal comes part-way",
	output.Concurrent: "requests overlap",
}

func sameOutputClause(r check.Result) string {
	text := "the program's exit status, standard output and standard error are unchanged"
	switch {
	case slices.Contains(r.Conditions, output.Concurrent):
		text = fmt.Sprintf("the server's answers to %s are unchanged", unit.Plural(r.Count, "request"))
	case r.Count > 0:
		text = fmt.Sprintf("the program's exit status, standard output, standard error and %s are unchanged", unit.Plural(r.Count, "file"))
	}
	var whens []string
	for _, c := range r.Conditions {
		whens = append(whens, "when "+conditionClauses[c])
	}
	if len(whens) > 0 {
		text += "; no difference shows " + listed(whens, "or")
	}
	return text
}

// listed joins words as in "a, b and c".
func listed(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}

// places names the first few lines. Line 0 stands for a whole file.
func places(lines []check.Line) string {
	const shown = 4
	var names []string
	for _, l := range lines[:min(shown, len(lines))] {
		names = append(names, strings.TrimSuffix(fmt.Sprintf("%s:%d", nearby(l.File), l.Line), ":0"))
	}
	if more := len(lines) - shown; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return listed(names, "and")
}

// nearby shortens a path that lies under the working directory.
func nearby(path string) string {
	dir, _ := filepath.Abs(".")
	physical, _ := filepath.EvalSymlinks(dir)
	for _, dir := range []string{dir, physical} {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}
