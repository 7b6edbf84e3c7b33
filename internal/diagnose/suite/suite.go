// Package suite says why a test suite is slow: which tests take the time, what
// they do in it, and which of them could run beside each other.
package suite

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/source"
)

const (
	// slow is the time from which a suite's tests are listed. It takes in about fifty lists of goroutines.
	slow = time.Second
	// leastShare of a package's time is what makes a test worth listing, or worth making parallel.
	leastShare = 0.02
)

// A Summary divides the time of a suite between its tests.
type Summary struct {
	Elapsed time.Duration `json:"elapsed_ns"` // of all the packages, one after another
	Tests   []Test        `json:"tests"`      // the slowest first
	// Computing is the share of the time in which the tests were not waiting.
	Computing float64 `json:"computing"`
	// Savings has an entry for each package whose tests could gain by t.Parallel.
	Savings []Saving `json:"savings"`
}

// A Test is a top-level test with its subtests.
type Test struct {
	Package string `json:"package"`
	Name    string `json:"name"` // "" for the time outside any test
	File    string `json:"file"`
	Line    int    `json:"line"`

	Wall  time.Duration `json:"wall_ns"`
	Share float64       `json:"share"` // of the suite's time, which tests that run together share equally
	// Activities divides its own time, in shares.
	Activities map[execution.Activity]float64 `json:"activities"`
	Spells     []execution.Spell              `json:"-"`

	Parallel bool `json:"parallel"` // it calls t.Parallel, itself or in its subtests
	// Obstacle is what would stop it from running beside other tests. It is nil
	// if none is seen in the test's own file.
	Obstacle *Obstacle `json:"obstacle,omitempty"`
}

// A Saving is what a package would gain if some of its tests ran in parallel.
type Saving struct {
	Package string        `json:"package"`
	Tests   []string      `json:"tests"` // the slowest first
	Time    time.Duration `json:"time_ns"`
	Procs   int           `json:"procs"` // how many go test runs at once, by default
}

// A Reader returns the path and the text of a recorded file, or no text.
type Reader func(function, file string) (path string, text []byte)

// Summarise returns nil unless the processes are those of a slow suite.
func Summarise(processes []execution.Process, procs int, read Reader) *Summary {
	s := &Summary{}
	for _, p := range processes {
		for _, t := range p.Tests {
			s.Elapsed += t.Elapsed
		}
	}
	if s.Elapsed < slow {
		return nil
	}
	for _, p := range processes {
		var tests []Test
		for _, recorded := range p.Tests {
			test := s.newTest(p.Package, recorded)
			if recorded.Wall.Seconds() >= leastShare*p.Exit.Wall.Seconds() {
				test.inspect(read(recorded.Function, recorded.File))
				tests = append(tests, test)
			}
		}
		if saving := savingOf(p, tests, procs); saving.Time > 0 {
			s.Savings = append(s.Savings, saving)
		}
		s.Tests = append(s.Tests, tests...)
	}
	slices.SortStableFunc(s.Tests, func(a, b Test) int { return cmp.Compare(b.Share, a.Share) })
	return s
}

func (s *Summary) newTest(pkg string, recorded execution.Test) Test {
	test := Test{
		Package: pkg, Name: source.Symbol(recorded.Function).Name(), Wall: recorded.Wall, Share: s.share(recorded.Elapsed),
		Activities: map[execution.Activity]float64{}, Spells: recorded.Spells, Parallel: recorded.Parallel,
	}
	for _, spell := range recorded.Spells {
		if test.Activities[spell.Activity] += spell.Wall.Seconds() / recorded.Wall.Seconds(); spell.Activity == execution.Computing {
			s.Computing += s.share(spell.Elapsed)
		}
	}
	return test
}

func (s *Summary) share(elapsed time.Duration) float64 {
	return elapsed.Seconds() / s.Elapsed.Seconds()
}

// CouldBeParallel reports whether the test runs alone, with nothing seen that needs it to.
func (t Test) CouldBeParallel() bool {
	return strings.HasPrefix(t.Name, "Test") && t.Line > 0 && !t.Parallel && t.Obstacle == nil
}

func savingOf(p execution.Process, tests []Test, procs int) Saving {
	saving := Saving{Package: p.Package, Procs: procs}
	var sum, longest time.Duration
	for _, test := range tests {
		if test.CouldBeParallel() {
			saving.Tests, sum, longest = append(saving.Tests, test.Name), sum+test.Wall, max(longest, test.Wall)
		}
	}
	// They cannot end before the longest has, nor use more processors than there are.
	perProc := func(d time.Duration) time.Duration { return d / time.Duration(max(1, procs)) }
	saving.Time = min(sum-max(longest, perProc(sum)), p.Exit.Wall-perProc(p.Exit.CPU()))
	return saving
}
