package waiting

import (
	"math"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/stacks"
)

// throughout is the share of a profile's length that counts as all of it. A
// busy program makes the first and last samples late.
const throughout = 0.9

// WithoutIdle drops from a wall-clock profile the stacks at which goroutines
// waited for work from beginning to end, and returns about how many did. Any
// other profile is returned as it is.
func WithoutIdle(p *stacks.Profile) (busy *stacks.Profile, idle int) {
	index := p.DefaultIndex()
	base, size := stacks.BaseUnit(p.Types[index].Unit)
	if !strings.HasPrefix(p.PeriodType.Name, "wall") || base != "nanoseconds" || p.Duration <= 0 {
		return p, 0
	}
	var dropped float64
	busy = p.Keep(func(s stacks.Sample) bool {
		goroutines := float64(s.Values[index]) * size / float64(p.Duration) // on average
		if goroutines < throughout || !waitsForWork(p, s.Stack) {
			return true
		}
		dropped += goroutines
		return false
	})
	return busy, int(math.Round(dropped))
}

// waitsForWork reports whether a stack is parked until it is given something.
// A wait to send, for a lock or for a reply is a cost, however long it lasts.
func waitsForWork(p *stacks.Profile, stack []stacks.FrameID) bool {
	if len(stack) == 0 || !strings.HasPrefix(p.Frame(stack[0]).Function, "runtime.gopark") {
		return false
	}
	return slices.ContainsFunc(stack, func(id stacks.FrameID) bool {
		switch p.Frame(id).Function {
		case "runtime.chanrecv", "runtime.selectgo", "runtime.block", "sync.(*Cond).Wait", "sync.(*WaitGroup).Wait", "internal/poll.(*FD).Accept":
			return true
		}
		return false
	})
}
