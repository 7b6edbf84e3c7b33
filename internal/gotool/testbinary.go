package gotool

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/proc"
)

// A TestBinary is a package's compiled tests.
type TestBinary struct {
	Path string
	Dir  string // the package's directory, where its testdata is
}

// Command returns a run of the binary in its package's directory.
func (b TestBinary) Command(args ...string) proc.Command {
	return proc.Command{Path: b.Path, Args: args, Dir: b.Dir}
}

// Names returns the top-level tests, examples and benchmarks that match
// pattern, without running any.
func (b TestBinary) Names(ctx context.Context, pattern string) ([]string, error) {
	out, err := b.Command("-test.list=" + pattern).Output(ctx)
	var names []string
	name := regexp.MustCompile(`(Test|Benchmark|Example|Fuzz)[\pL\pN_]*$`)
	wanted, _ := regexp.Compile(pattern) // the binary reports a bad pattern
	// TestMain may print too, and if it ends with no newline the first name follows on the same line.
	for line := range strings.Lines(string(out)) {
		line = strings.TrimSpace(line)
		for found := name.FindString(line); found != "" && wanted != nil; found = name.FindString(found[1:]) {
			if wanted.MatchString(found) {
				if !slices.Contains(names, found) {
					names = append(names, found)
				}
				break
			}
		}
	}
	return names, err
}

// TestTimeout is how long go test lets a package's tests run.
const TestTimeout = 10 * time.Minute

// SelectsTests reports whether a -run pattern matches any top-level test or example.
func (b TestBinary) SelectsTests(ctx context.Context, pattern string) (bool, error) {
	var tops []string
	for _, elements := range SplitPattern(pattern) {
		tops = append(tops, elements[0])
	}
	names, err := b.Names(ctx, cmp.Or(strings.Join(tops, "|"), "."))
	return slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "Benchmark") }), err
}

// Benchmarks returns the benchmarks that a -bench pattern selects and that have
// no sub-benchmarks, without the GOMAXPROCS suffix. Sub-benchmarks exist only
// at run time, so it runs one iteration of each. Skipped ones are left out.
//
// If the binary fails, it returns the names seen so far beside the error: the
// last is the one that was running. Extra arguments go to the binary.
func (b TestBinary) Benchmarks(ctx context.Context, pattern string, args ...string) ([]string, error) {
	out, err := b.Command(slices.Concat(args, []string{"-test.run=^$", "-test.bench=" + pattern,
		"-test.benchtime=1x", "-test.count=1", "-test.v=test2json"})...).Output(ctx)
	// In this mode the testing package starts its own lines with ^V.
	event := regexp.MustCompile(`\x16(=== RUN|--- SKIP:) +(Benchmark\S*)`)
	var names []string
	for _, m := range event.FindAllStringSubmatch(string(out), -1) {
		last, name := len(names)-1, m[2]
		if last >= 0 && (name == names[last] || strings.HasPrefix(name, names[last]+"/")) {
			names = names[:last]
		}
		if m[1] == "=== RUN" {
			names = append(names, name)
		}
	}
	// A parent runs even when the pattern rejects all of its children.
	depth := patternDepth(pattern)
	return slices.DeleteFunc(names, func(name string) bool {
		return err == nil && strings.Count(name, "/")+1 < depth
	}), err
}

// patternDepth returns the fewest name elements that a match of a -bench or
// -run pattern has.
func patternDepth(pattern string) int {
	least := len(pattern) + 1
	for _, elements := range SplitPattern(pattern) {
		least = min(least, len(elements))
	}
	return least
}

// SplitPattern splits a -bench or -run pattern as the testing package does:
// into alternatives at each bare "|", and those into elements at each bare "/".
func SplitPattern(pattern string) [][]string {
	alternatives := [][]string{nil}
	brackets, parens, start := 0, 0, 0
	cut := func(end int) {
		last := &alternatives[len(alternatives)-1]
		*last, start = append(*last, pattern[start:end]), end+1
	}
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case brackets > 0:
		case c == '(':
			parens++
		case c == ')':
			parens--
		case parens == 0 && c == '/':
			cut(i)
		case parens == 0 && c == '|':
			cut(i)
			alternatives = append(alternatives, nil)
		}
	}
	cut(len(pattern))
	return alternatives
}

// ExactPattern returns the -bench pattern that selects the named benchmark. It
// also selects anything beneath that name.
func ExactPattern(name string) string {
	elements := strings.Split(name, "/")
	for i, element := range elements {
		elements[i] = "^" + regexp.QuoteMeta(element) + "$"
	}
	return strings.Join(elements, "/")
}
