package load

import (
	"context"
	"math"
	"time"
)

// A ticket is a request's place in the test.
type ticket struct {
	n          int64
	due, ready time.Duration
}

// followSchedule hands each request to a worker when it falls due, and starts
// workers as they are needed. With all of them busy, requests queue.
func (t *test) followSchedule() {
	total := t.Count
	if t.Duration > 0 {
		total = int64(math.Ceil(t.Duration.Seconds()*t.Rate - 1e-6))
	}
	// A queue may outlast the schedule, but not by long enough to seem a hang.
	end := interval(total, t.Rate)
	giveUp := time.After(end + min(max(end, 2*time.Second), 10*time.Second))

	tickets := make(chan ticket)
	defer close(tickets)
	alarm := newAlarm(t.ctx)
	defer alarm.close()
	var freed time.Duration // when a worker was last waited for
	for n := int64(0); n < total; n++ {
		due := interval(n, t.Rate)
		if alarm.sleep(due - t.now()); t.ctx.Err() != nil {
			t.abandon(n, total)
			return
		}
		next := ticket{n, due, max(due, freed)}
		select {
		case tickets <- next:
			continue
		case <-giveUp:
			t.abandon(n, total)
			return
		default:
		}
		if t.started < t.Workers {
			t.startWorker(func(w *worker) { w.serve(next, tickets) })
			continue
		}
		next.ready = queued
		select {
		case tickets <- next:
			freed = t.now()
		case <-giveUp:
			t.abandon(n, total)
			return
		case <-t.ctx.Done():
			t.abandon(n, total)
			return
		}
	}
	alarm.sleep(t.Duration - t.now()) // the last request has a share of the time too
}

// queued stands for a ticket's ready time until a worker takes it.
const queued = -1

func (w *worker) serve(first ticket, rest <-chan ticket) {
	for next, ok := first, true; ok; next, ok = <-rest {
		now := w.now()
		if next.ready == queued {
			next.ready = now
		}
		w.send(next, now)
	}
}

// abandon records the requests from n on that are overdue, in a bounded number
// of groups. Leaving them out would hide the very slowest.
func (t *test) abandon(n, total int64) {
	const groups = 1000
	now := t.now()
	total = min(total, int64(now.Seconds()*t.Rate))
	for size := (total-n)/groups + 1; n < total; n += size {
		size = min(size, total-n)
		t.recorder.AddUnsent(interval(n+size/2, t.Rate), now, size)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
