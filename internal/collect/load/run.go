package load

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whet/whet/internal/latency"
)

// A test is the state of one call to Run.
type test struct {
	Plan
	ctx       context.Context // ends the requests in flight
	messages  []*message
	transport *http.Transport // nil for the lean client
	shared    pool
	recorder  *latency.Recorder
	start     time.Time

	workers sync.WaitGroup
	started int // workers
	each    sync.Mutex

	keepsConnections atomic.Bool // some connection has answered twice
	sawHTTP2         atomic.Bool
	elsewhere        atomic.Pointer[string] // an origin that a redirect named
}

// Run carries out a plan. If ctx ends, the requests in flight are dropped and
// the result holds those that had finished.
func Run(ctx context.Context, plan Plan) (*latency.Result, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	t := &test{Plan: plan, ctx: ctx, recorder: latency.NewRecorder()}
	for _, r := range plan.Requests {
		m, _ := plan.prepare(r) // checked above
		t.messages = append(t.messages, m)
	}
	if plan.needsNetHTTP() {
		t.transport = plan.newTransport()
		defer t.shared.close()
	}
	cpu := ownCPU()
	t.start = time.Now()
	stopProgress := t.reportProgress()
	if plan.Rate > 0 {
		t.followSchedule()
	} else {
		t.saturate()
	}
	t.workers.Wait()
	elapsed := t.now()
	stopProgress()

	r := t.recorder.Result(elapsed)
	r.Target, r.Started, r.Scheduled, r.Connections = plan.Name(), t.start, plan.Rate, t.started
	r.Interrupted = ctx.Err() != nil
	r.Generator.CPU, r.Generator.Cores = ownCPU()-cpu, runtime.GOMAXPROCS(0)
	if t.sawHTTP2.Load() {
		r.Protocol = "HTTP/2"
	} else if r.Answered() > 0 {
		r.Protocol = "HTTP/1.1"
	}
	t.doubt(r)
	return r, nil
}

func (t *test) now() time.Duration { return time.Since(t.start) }

func (t *test) startWorker(work func(*worker)) {
	t.started++
	t.workers.Go(func() {
		w := t.newWorker()
		defer w.client.close()
		work(w)
	})
}

// saturate has each worker send a request as soon as its last is answered.
func (t *test) saturate() {
	var next atomic.Int64
	for t.started < t.Workers && (t.Duration > 0 || int64(t.started) < t.Count) {
		t.startWorker(func(w *worker) {
			var throttle <-chan time.Time
			if t.WorkerRate > 0 {
				throttle = time.Tick(interval(1, t.WorkerRate))
			}
			var end <-chan time.Time
			if t.Duration > 0 {
				end = time.After(t.Duration - t.now())
			}
			for t.ctx.Err() == nil {
				n := next.Add(1) - 1
				if t.Duration == 0 && n >= t.Count {
					return
				}
				if throttle != nil {
					select {
					case <-throttle:
					case <-end:
						return
					case <-t.ctx.Done():
						return
					}
				}
				now := t.now()
				if t.Duration > 0 && now >= t.Duration {
					return
				}
				w.send(ticket{n, now, now}, now)
			}
		})
	}
}

// interval returns how long n requests take at a rate.
func interval(n int64, rate float64) time.Duration {
	return time.Duration(float64(n) / rate * float64(time.Second))
}

func (t *test) reportProgress() (stop func()) {
	if t.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-tick:
				t.Progress(t.recorder.Status(t.now()))
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}
