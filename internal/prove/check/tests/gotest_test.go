package tests

import (
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/prove/check"
)

func outcomeOf(events string) *outcome {
	log := &eventLog{outcomes: map[string]*outcome{}, buildOutput: map[string]string{}}
	_, _ = log.Write([]byte(events))
	return log.outcomes["p"]
}

const bothPass = `{"Action":"pass","Package":"p","Test":"TestA/sub","Elapsed":20}
{"Action":"pass","Package":"p","Test":"TestA","Elapsed":20}
{"Action":"pass","Package":"p","Test":"TestB","Elapsed":5}
{"Action":"pass","Package":"p","Elapsed":0}
`

func TestCachedResultKeepsItsTestsTime(t *testing.T) {
	if got := outcomeOf(bothPass).elapsed; got != 25*time.Second {
		t.Errorf("the tests took %v, want 25s", got)
	}
}

func TestOutcomesAreJudgedAgainstTheBase(t *testing.T) {
	const (
		aFails = `{"Action":"fail","Package":"p","Test":"TestA"}
{"Action":"pass","Package":"p","Test":"TestB"}
{"Action":"fail","Package":"p"}
`
		aCrashes = `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"panic: boom\n"}
{"Action":"fail","Package":"p"}
`
		bCrashes = `{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"run","Package":"p","Test":"TestB"}
{"Action":"output","Package":"p","Test":"TestB","Output":"panic: boom\n"}
{"Action":"fail","Package":"p"}
`
		aHangs = `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"panic: test timed out after 10s\n"}
{"Action":"fail","Package":"p"}
`
	)
	for _, c := range []struct {
		base, head string
		cause      check.Cause
		test       string
	}{
		{bothPass, bothPass, "", ""},
		{bothPass, aFails, TestFailed, "TestA"},
		{bothPass, aHangs, Timeout, "TestA"},
		{aFails, aFails, "", ""},
		{bCrashes, aCrashes, "", ""},
		{bCrashes, aFails, TestFailed, "TestA"},
		{aFails, aCrashes, EndedEarly, "TestB"},
	} {
		var got check.Result
		if failure := (&baseline{outcome: outcomeOf(c.base)}).worse(outcomeOf(c.head)); failure != nil {
			got = *failure
		}
		if got.Cause != c.cause || got.Name != c.test {
			t.Errorf("got %q in %q, want %q in %q, for\n%s", got.Cause, got.Name, c.cause, c.test, c.head)
		}
	}
}

func TestSlowPackageKeepsItsQuickestTests(t *testing.T) {
	const overruns = `{"Action":"pass","Package":"p","Test":"TestSlow","Elapsed":50}
{"Action":"pass","Package":"p","Test":"TestB","Elapsed":9}
{"Action":"pass","Package":"p","Test":"TestA/sub","Elapsed":1}
{"Action":"pass","Package":"p","Test":"TestA","Elapsed":1}
{"Action":"run","Package":"p","Test":"TestCutOff"}
{"Action":"output","Package":"p","Test":"TestCutOff","Output":"panic: test timed out after 1m0s\n"}
{"Action":"fail","Package":"p"}
`
	b := &baseline{outcome: &outcome{ok: true}}
	s := &Suite{Allowance: time.Minute, Flags: []string{"-run=Test"}, baselines: map[string]*baseline{"p": b}}
	if s.settle("p", outcomeOf(overruns)) {
		t.Error("the tests that were chosen must run again, without the others")
	}
	if got, want := s.flags(b), []string{"-run=Test", "-run=^TestA$|^TestB$"}; !slices.Equal(got, want) {
		t.Errorf("the flags are %q, want %q", got, want)
	}
}
