package recorded

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// Tests reads the lists of goroutines that the agent took in a test binary. Each
// list stands for the time since the one before.
func Tests(dir string, scope source.Scope) []execution.Test {
	file, err := os.Open(filepath.Join(dir, protocol.TestsFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	l := &testLedger{scope: scope, parents: map[int]int{}, byID: map[int]*execution.Test{}, byName: map[string]*execution.Test{}}
	lists := bufio.NewScanner(file)
	lists.Buffer(nil, 8<<20) // the agent's are shorter
	lists.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.Index(data, []byte(protocol.TestsMark)); i >= 0 {
			return i + len(protocol.TestsMark), data[:i], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for last := 0; lists.Scan(); {
		heading, dump, _ := strings.Cut(lists.Text(), "\n")
		if age, err := strconv.Atoi(heading); err == nil {
			l.add(parseGoroutines(dump), time.Duration(age-last))
			last = age
		}
	}
	var tests []execution.Test
	for _, test := range l.byName {
		tests = append(tests, *test)
	}
	slices.SortFunc(tests, func(a, b execution.Test) int {
		return cmp.Or(cmp.Compare(b.Elapsed, a.Elapsed), cmp.Compare(a.Function, b.Function))
	})
	return tests
}

// A listed goroutine keeps its id and its parent's, which a profile does not.
type listed struct {
	id, parent int
	state      string
	frames     []stacks.Frame // the innermost first
}

// parseGoroutines reads the text of runtime.Stack, less its caller, which is the agent.
func parseGoroutines(dump string) (all []listed) {
	for _, text := range strings.Split(dump, "\n\n")[1:] {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		id, rest, _ := strings.Cut(strings.TrimPrefix(lines[0], "goroutine "), " ")
		var g listed
		g.id, _ = strconv.Atoi(id) // 0 where the dump was cut
		_, g.state, _ = strings.Cut(rest, "[")
		for i := 1; i+1 < len(lines); i++ {
			place, isCall := strings.CutPrefix(lines[i+1], "\t")
			if _, parent, ok := strings.Cut(lines[i], " in goroutine "); ok {
				g.parent, _ = strconv.Atoi(parent)
				break
			}
			open, colon := strings.LastIndexByte(lines[i], '('), strings.LastIndexByte(place, ':')
			if isCall && open > 0 && colon > 0 {
				number, _, _ := strings.Cut(place[colon+1:], " ")
				line, _ := strconv.Atoi(number)
				g.frames = append(g.frames, stacks.Frame{Function: lines[i][:open], File: place[:colon], Line: line})
			}
		}
		if len(g.frames) > 0 {
			all = append(all, g)
		}
	}
	return all
}

func (g listed) in(functions ...string) bool {
	return slices.ContainsFunc(g.frames, func(f stacks.Frame) bool { return slices.Contains(functions, f.Function) })
}

// runsTest reports whether package testing started g for a test or a subtest.
func (g listed) runsTest() bool { return g.in("testing.tRunner", "testing.fRunner") }

// yields reports whether g only waits for other tests, or for its turn.
func (g listed) yields() bool {
	return g.activity() == execution.Waiting && strings.HasPrefix(g.frames[0].Function, "testing.")
}

func (g listed) activity() execution.Activity {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(g.state, prefix) })
	}
	switch {
	case g.in("os.(*Process).Wait", "os/exec.(*Cmd).Wait"):
		return execution.Child
	case g.in("runtime.GC"):
		return execution.Computing
	case starts("sleep"):
		return execution.Sleeping
	case starts("chan ", "select", "sync", "semacquire", "coroutine"), g.in("os/signal.signal_recv"):
		return execution.Waiting
	case starts("IO wait", "syscall") && !g.in("runtime.cgocall") && !strings.Contains(g.frames[0].Function, "._Cfunc_"):
		return execution.IO
	}
	return execution.Computing
}

// A testLedger charges stretches of time to the tests that were running.
type testLedger struct {
	scope   source.Scope
	parents map[int]int             // of every goroutine that has been seen
	byID    map[int]*execution.Test // by a top-level test's goroutine
	byName  map[string]*execution.Test
}

func (l *testLedger) add(all []listed, length time.Duration) {
	for _, g := range all {
		l.parents[g.id] = g.parent
	}
	root := slices.IndexFunc(all, func(g listed) bool { return g.in("testing.(*M).Run") })
	root = max(root, 0) // before and after that, the main goroutine
	if len(all) == 0 {
		return
	}
	// A family is a top-level test's goroutine with all that descend from it.
	families := map[int][]listed{}
	for _, g := range all {
		if g.parent == all[root].id && g.runsTest() {
			families[g.id] = nil
		}
	}
	for _, g := range all {
		// Goroutines are not numbered quite in order, so a parent may have the larger id.
		for id, steps := g.id, 0; id != 0 && steps < 100; id, steps = l.parents[id], steps+1 {
			if _, ok := families[id]; ok {
				families[id] = append(families[id], g)
				break
			}
		}
	}
	leads := map[int][]listed{}
	for id, family := range families {
		l.name(id, family)
		for _, g := range family {
			if g.runsTest() && !g.yields() {
				leads[id] = append(leads[id], g)
			}
		}
	}
	if len(leads) == 0 { // it is in TestMain, an example, or an init function
		l.charge(l.testOf(all[root:root+1]), all[root:root+1], all, all, length, length)
	}
	for id, running := range leads {
		test, others := cmp.Or(l.byID[id], l.testOf(nil)), families[id]
		// Parallel tests run once the others have all ended.
		test.Parallel = test.Parallel || all[root].in("testing.runTests") && !all[root].in("testing.(*T).Run")
		if len(leads) == 1 {
			others = all // such as a server that TestMain started
		}
		l.charge(test, running, families[id], others, length, length/time.Duration(len(leads)))
	}
}

// name finds which test a family is. That test's function may have returned, and left its subtests running.
func (l *testLedger) name(id int, family []listed) {
	if test := l.byID[id]; test == nil || test.Function == "" {
		l.byID[id] = l.testOf(family)
	}
}

func (l *testLedger) testOf(goroutines []listed) *execution.Test {
	found := execution.Test{}
	for _, g := range goroutines {
		for _, f := range slices.Backward(g.frames) {
			symbol := source.Symbol(f.Function)
			name, _, _ := strings.Cut(symbol.Name(), ".")
			isTest := slices.ContainsFunc([]string{"Test", "Example", "Fuzz"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if found.Function == "" && isTest && name != "TestMain" && strings.HasSuffix(f.File, "_test.go") {
				found.Function, found.File = strings.TrimSuffix(symbol.Plain(), symbol.Name()[len(name):]), f.File
			}
		}
	}
	if l.byName[found.Function] == nil {
		l.byName[found.Function] = &found
	}
	return l.byName[found.Function]
}

// charge divides a stretch between the goroutines that run a test's code. One that
// is blocked is taken to wait for its helpers, or for any of others that computes.
func (l *testLedger) charge(test *execution.Test, leads, helpers, others []listed, wall, elapsed time.Duration) {
	test.Wall, test.Elapsed = test.Wall+wall, test.Elapsed+elapsed
	for _, g := range leads {
		if a := g.activity(); a == execution.Waiting || a == execution.IO && !strings.HasPrefix(g.state, "syscall") {
			g = behind(g, helpers, others)
		}
		spell := execution.Spell{Activity: g.activity()}
		own := slices.IndexFunc(g.frames, func(f stacks.Frame) bool { return l.scope.Owns(f.Function, f.File) })
		if own >= 0 && spell.Activity != execution.Computing {
			spell.Function, spell.File, spell.Line = g.frames[own].Function, g.frames[own].File, g.frames[own].Line
		}
		i := slices.IndexFunc(test.Spells, func(s execution.Spell) bool {
			return s.Activity == spell.Activity && s.File == spell.File && s.Line == spell.Line
		})
		if i < 0 {
			i, test.Spells = len(test.Spells), append(test.Spells, spell)
		}
		test.Spells[i].Wall += wall / time.Duration(len(leads))
		test.Spells[i].Elapsed += elapsed / time.Duration(len(leads))
	}
}

// behind returns the goroutine that a blocked one most likely waits for, or else that one.
func behind(blocked listed, helpers, others []listed) listed {
	for _, activity := range []execution.Activity{execution.Computing, execution.Child, execution.Sleeping, execution.IO} {
		candidates := helpers
		if activity == execution.Computing {
			candidates = others
		}
		if i := slices.IndexFunc(candidates, func(g listed) bool {
			// Another subtest is no helper, and every idle connection waits for the network.
			return g.activity() == activity && !g.runsTest() && !strings.HasPrefix(g.state, "IO wait")
		}); i >= 0 {
			return candidates[i]
		}
	}
	return blocked
}
