package concurrency

import (
	"cmp"
	"fmt"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// channelHandoff finds channels on which goroutines block so often that parking
// and waking them rivals the work. How long they stay blocked is no evidence:
// a worker waiting for its next job costs nothing.
func (d *diagnosis) channelHandoff() {
	senders := weights{}
	receivers := map[place]weights{} // of each sender
	var sites []*timeline.Site
	var groups []*timeline.Group
	for _, s := range d.sites(timeline.Channel) {
		// A library's channels are beyond the user's reach, unless they are its whole point.
		if d.churning[s.Stack] || d.inLibrary(s.Stack) && !s.Stack.Calls("io.(*pipe).") {
			continue
		}
		for waker, n := range s.Wakers {
			if len(waker.Frames) == 0 || waker.Calls("runtime.closechan") {
				continue
			}
			from, to := d.place(waker), d.place(s.Stack)
			if sends(s.Stack) || receives(waker) {
				from, to = to, from
			}
			if receivers[from] == nil {
				receivers[from] = weights{}
			}
			senders[from] += float64(n.Count)
			receivers[from][to] += float64(n.Count)
		}
		if s.Count >= manyOperations/10 {
			sites, groups = append(sites, s), append(groups, s.Group)
		}
	}
	count := int64(senders.total())
	share, matters := d.overhead(count, handoffCost)
	if !matters {
		return
	}
	for _, s := range sites {
		d.churning[s.Stack] = true
	}
	from := senders.heaviest()
	to := receivers[from].heaviest()
	d.addCause(finding.Finding{
		Kind: finding.ChannelHandoff, Share: share,
		Cost:    "up to " + unit.Percent(share) + " of time",
		Summary: fmt.Sprintf("%s hands values to %s one at a time", from, to),
		Reason: fmt.Sprintf("Goroutines blocked on channels %s times, once for every %s of running, most often between the sender %s and the receiver %s. Parking and waking one costs up to %s.",
			unit.Count(count), unit.Duration(mean(timeline.Tally{Count: count, Time: d.busy})), from, to, unit.Duration(handoffCost)),
		Advice: "Send batches, such as slices or ranges, in place of single values. A large buffer also helps, and stages that do little are best merged into one goroutine.",
		Sites:  append([]finding.Site{to.as("received at")}, senders.others("also sent at", from)...),
	}, cmp.Or(from, to), groups...)
}

func sends(s *timeline.Stack) bool {
	return s.Calls("runtime.chansend", "runtime.selectnbsend", "io.(*pipe).write")
}

func receives(s *timeline.Stack) bool {
	return s.Calls("runtime.chanrecv", "runtime.selectnbrecv", "io.(*pipe).read")
}
