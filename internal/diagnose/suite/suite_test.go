package suite

import (
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/execution"
)

const tests = `package p

func TestA(t *testing.T) { var n int; n++; for _, c := range cases { c.n = n } }
func TestB(t *testing.T) { got := map[int]int{}; got[1] = 2 }
func TestEnvironment(t *testing.T) { setUp(t) }
func TestGlobal(t *testing.T) { config.Limit = 1 }
func TestSubtests(t *testing.T) { t.Run("", func(t *testing.T) { t.Parallel() }) }
func setUp(t *testing.T) { t.Setenv("A", "") }
`

func TestOnlyTestsThatShareNothingCouldBeParallel(t *testing.T) {
	summarise := func(cpu time.Duration) *Summary {
		p := execution.Process{Exit: proc.Exit{Usage: proc.Usage{Wall: 5 * time.Second, User: cpu}}}
		for _, name := range []string{"TestA", "TestB", "TestEnvironment", "TestGlobal", "TestSubtests"} {
			p.Tests = append(p.Tests, execution.Test{Function: "p." + name, Wall: time.Second, Elapsed: time.Second})
		}
		return Summarise([]execution.Process{p}, 4, func(_, file string) (string, []byte) { return file, []byte(tests) })
	}
	s := summarise(time.Second)
	if len(s.Savings) != 1 || !slices.Equal(s.Savings[0].Tests, []string{"TestA", "TestB"}) || s.Savings[0].Time != time.Second {
		t.Errorf("the savings are %+v, want a second from TestA and TestB", s.Savings)
	}
	if call, variable := s.Tests[2].Obstacle.Call, s.Tests[3].Obstacle.Variable; call != "t.Setenv" || variable != "config.Limit" {
		t.Errorf("the obstacles are %q and %q", call, variable)
	}
	if s := summarise(20 * time.Second); s.Savings != nil {
		t.Errorf("with every core busy, the savings are %+v", s.Savings)
	}
}
