package profiler

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/execution"
)

func runAlone(t *testing.T, flags []string, args ...string) result {
	t.Helper()
	return record(t, Request{Tool: module(t, "alone", flags), Target: gotool.Target{Args: args}})
}

func TestAgentsMemoryIsNotThePrograms(t *testing.T) {
	t.Parallel()
	r := runAlone(t, nil, "small").mustSucceed()
	if r.summary.Processes[0].Runtime.Limited {
		t.Fatal("this toolchain does not take the full agent; bring internal/agent/internals.go up to date")
	}
	if want := "collections: 0 goroutines: 1\n"; r.output != want {
		t.Errorf("the program printed %q, want %q", r.output, want)
	}
	// The rest is the runtime's start, which grows with the number of cores.
	const own = 3 << 20
	rest := int64(256<<10 + runtime.NumCPU()*(32<<10))
	if totals := r.summary.Totals(); totals.GCCycles != 0 || totals.Allocated < own || totals.Allocated > own+rest {
		t.Errorf("%d bytes and %d collections, want about %d and none", totals.Allocated, totals.GCCycles, own)
	}
}

func TestDeadlockIsReported(t *testing.T) {
	t.Parallel()
	r := runAlone(t, nil, "deadlock")
	if r.summary.Status != 2 || !strings.HasPrefix(r.output, "fatal error: all goroutines are asleep - deadlock!") {
		t.Fatalf("status %d, output:\n%s", r.summary.Status, r.output)
	}
	if !r.summary.Processes[0].Runtime.Complete || beneath(r.profile(execution.CPU), "spin").Len() == 0 {
		t.Error("the profile was lost")
	}
}

func TestWaitingIsNotDeadlock(t *testing.T) {
	t.Parallel()
	if r := runAlone(t, nil, "ticker").mustSucceed(); beneath(r.profile(execution.CPU), "after").Len() == 0 {
		t.Error("the agent left while the program waited for a timer")
	}
	if runtime.GOOS == "windows" {
		return // it cannot send an interrupt
	}
	r := record(t, Request{Tool: module(t, "alone", nil), Target: gotool.Target{Args: []string{"signal"}}, Duration: time.Second}).mustSucceed()
	// On a very busy machine, the signal can come before the handler.
	if handled := r.summary.Processes[0].Exit.Signal == 0; handled && beneath(r.profile(execution.CPU), "after").Len() == 0 {
		t.Error("the agent left while the program waited for a signal")
	}
}

func TestExecSurvives(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no exec")
	}
	t.Parallel()
	if r := runAlone(t, nil, "exec"); r.summary.Status != 0 || !strings.HasPrefix(r.output, "collections: ") {
		t.Errorf("status %d, output:\n%s", r.summary.Status, r.output)
	}
}

func TestProgramTakesItsOwnProfile(t *testing.T) {
	for form, flags := range forms {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "own.pprof")
			whets, own := runAlone(t, flags, "own", file).mustSucceed().profile(execution.CPU), readFile(t, file)
			for function, inOwn := range map[string]bool{"before": false, "during": true, "after": false} {
				if beneath(whets, function).Len() == 0 {
					t.Errorf("whet's profile lacks %s", function)
				}
				if got := beneath(own, function).Len() > 0; got != inOwn {
					t.Errorf("%s is in the program's profile: %t, want %t", function, got, inOwn)
				}
			}
			// runtime/pprof and whet each made a profile of the same samples.
			ours, theirs := labelled(beneath(whets, "during"), "phase", `a "b"`), beneath(own, "during")
			if got, want := describe(ours), describe(theirs); got != want {
				t.Errorf("whet has\n%s\nand runtime/pprof has\n%s", got, want)
			}
		})
	}
}

func TestTestsPassTheirOwnChecks(t *testing.T) {
	for form, flags := range forms {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "own.pprof")
			target := gotool.Target{Test: ".", Args: []string{"-test.cpuprofile=" + file}}
			r := record(t, Request{Tool: module(t, "alone", flags), Target: target}).mustSucceed()
			if beneath(r.profile(execution.CPU), "TestWork").Len() == 0 || beneath(readFile(t, file), "TestWork").Len() == 0 {
				t.Error("the test's work is missing from whet's profile or from its own")
			}
		})
	}
}
