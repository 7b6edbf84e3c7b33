package latency

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// A Sample is one finished request. Its times count from the start of the test.
type Sample struct {
	Due   time.Duration
	Ready time.Duration // when a connection was free for it; not before Due
	Sent  time.Duration
	Done  time.Duration

	Status  int
	Bytes   int64
	Retried bool

	Error   ErrorKind // empty if the response was whole
	Message string    // for an error, without credentials
}

// Latency counts from when the request was due.
func (s *Sample) Latency() time.Duration { return s.Done - s.Due }

// Service counts from when it was sent.
func (s *Sample) Service() time.Duration { return s.Done - s.Sent }

// maxMoments leaves some forty requests in the slowest hundredth.
const maxMoments = 4096

// A Recorder sums up samples. It is safe for concurrent use.
type Recorder struct {
	mu                    sync.Mutex
	sum                   Result
	latency, service, lag *distribution
	statuses              [1000]int64
	errors                map[ErrorKind]ErrorCount
	series                series
}

// NewRecorder returns an empty recorder.
func NewRecorder() *Recorder {
	return &Recorder{latency: newDistribution(3), service: newDistribution(3), lag: newDistribution(2),
		errors: map[ErrorKind]ErrorCount{}, series: series{step: firstStep}}
}

// Add records a request.
func (r *Recorder) Add(s *Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := r.series.at(s.Due)
	step.requests++
	r.sum.Requests++
	r.sum.Bytes += s.Bytes
	r.lag.add(s.Sent-s.Ready, 1)
	if s.Ready > s.Due {
		r.sum.Generator.Queued++
	}
	if s.Retried {
		r.sum.Retried++
	}
	if s.Error != "" || s.Status >= 400 {
		step.failed++
		r.sum.Failed++
	}
	if s.Error == "" {
		r.statuses[s.Status]++
	} else {
		r.sum.Errors++
		known := r.errors[s.Error]
		r.errors[s.Error] = ErrorCount{Kind: s.Error, Count: known.Count + 1, Example: cmp.Or(known.Example, s.Message)}
		if s.Error != Timeout && s.Error != Endless {
			return
		}
	}
	r.latency.add(s.Latency(), 1)
	r.service.add(s.Service(), 1)
	step.latency.add(s.Latency(), 1)

	moment := Moment{Due: s.Due, Latency: s.Latency()}
	if len(r.sum.Moments) < maxMoments {
		r.sum.Moments = append(r.sum.Moments, moment)
	} else if i := rand.Int64N(r.service.counts.TotalCount()); i < maxMoments {
		r.sum.Moments[i] = moment
	}
}

// AddUnsent records n requests that fell due at about one time and were given
// up at another.
func (r *Recorder) AddUnsent(due, now time.Duration, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := r.series.at(due)
	step.requests, step.failed = step.requests+n, step.failed+n
	r.sum.Unsent, r.sum.Failed = r.sum.Unsent+n, r.sum.Failed+n
	r.latency.add(now-due, n)
	step.latency.add(now-due, n)
}

// A Status is a glance at a test that is under way.
type Status struct {
	Elapsed          time.Duration
	Requests, Failed int64
	Rate             float64
	P99              time.Duration
}

// Status returns the figures so far.
func (r *Recorder) Status(elapsed time.Duration) Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Status{Elapsed: elapsed, Requests: r.sum.Requests, Failed: r.sum.Failed,
		Rate: float64(r.sum.Requests) / elapsed.Seconds(), P99: time.Duration(r.latency.counts.ValueAtPercentile(99))}
}

// Result returns the figures of a test that took the given time. What only the
// generator knows is left for it to fill in.
func (r *Recorder) Result(elapsed time.Duration) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	sum := r.sum
	sum.Duration, sum.Rate = elapsed, float64(sum.Requests)/max(elapsed, 1).Seconds()
	sum.ErrorRate = float64(sum.Failed) / float64(max(sum.Requests+sum.Unsent, 1))
	sum.Latency, sum.Service, sum.Generator.Lag = r.latency.percentiles(), r.service.percentiles(), r.lag.percentiles()
	sum.Histogram, sum.Series = r.latency.buckets(), r.series.points()
	for status, n := range r.statuses {
		if n > 0 {
			sum.Statuses = append(sum.Statuses, StatusCount{status, n})
		}
	}
	sum.ErrorKinds = slices.SortedFunc(maps.Values(r.errors), func(a, b ErrorCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind))
	})
	return &sum
}
