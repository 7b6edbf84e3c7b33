//go:build go1.24

package recorder

import (
	"encoding/gob"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// What a recording may cost. Past either budget it takes fewer bursts.
const (
	workBudget = 30 << 20 // values visited: a few seconds
	sizeBudget = 4 << 20  // bytes of test data, which somebody may commit
	// leastBursts are recorded all the same, since one call is no sample, unless they would pass hugeSize.
	leastBursts, hugeSize = 4, 32 << 20
)

// A session records the calls of one process.
type session struct {
	config   Config
	plan     Plan
	seed     uint64
	thinning atomic.Int64
	burst    atomic.Int64 // its length, in calls

	mu      sync.Mutex
	out     *gob.Encoder // nil until the first call
	names   *names
	encoder encoder
	// initial has a digest of each of the package's variables as it was initialised.
	initial map[string]uint64

	stratum    int64 // of the latest call
	bursts     int
	work       int // in all bursts
	burstStart int // the work before the latest
	firstSize  int // of the first, which holds all that the others share with it
	hasGlobals [3]bool
}

// An openCall is a recorded call that has not returned.
type openCall struct {
	number int64
	before *snapshot
}

func newSession(c Config, plan Plan) *session {
	// Each of several test binaries has its bursts in other places, and the same ones each time.
	seed := fnv.New64()
	_, _ = seed.Write([]byte(filepath.Base(os.Args[0])))
	s := &session{config: c, plan: plan, seed: seed.Sum64(), stratum: -1, names: newNames(c), initial: map[string]uint64{}}
	s.thinning.Store(1)
	s.burst.Store(plan.Burst)
	s.encoder = encoder{names: s.names, dir: c.Dir, appends: c.Appends, known: map[key]*history{}, copies: map[key]string{}}
	for _, v := range c.Variables {
		if v.Package == "" {
			s.initial[v.Name] = s.digest(v)
		}
	}
	return s
}

// wants reports whether a call falls in a burst.
func (s *session) wants(number int64) bool {
	stratum, place := number/s.plan.Stratum, number%s.plan.Stratum
	if stratum&(s.thinning.Load()-1) != 0 {
		return false
	}
	var random rand.PCG
	random.Seed(s.seed, uint64(stratum))
	start := int64(random.Uint64() % uint64(s.plan.Stratum-s.plan.Burst+1))
	return start <= place && place < start+s.burst.Load()
}

// digest sums up all that a variable leads to, or returns 0 if that cannot be read.
func (s *session) digest(v Variable) (sum uint64) {
	guarded(func() {
		shot := newSnapshot(s.names)
		defer shot.unlock()
		shot.add(reflect.ValueOf(v.Pointer))
		shot.complete()
		for _, o := range shot.objects {
			sum += o.digest
		}
	})
	return sum
}

// guarded reads values that may be torn by another goroutine, or not be Go's.
func guarded(read func()) (failure Failure) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r == TooLarge {
			failure = TooLarge
		} else if r != nil {
			failure = Unreadable
		}
	}()
	read()
	return ""
}

func (s *session) enter(number int64, args []reflect.Value) *openCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil && !s.open() {
		return nil
	}
	var globals []Variable
	if stratum := number / s.plan.Stratum; stratum > s.stratum {
		globals = s.startBurst(stratum)
	} else if s.work-s.burstStart > workBudget/(4*leastBursts) {
		return nil // more bursts are worth more than longer ones
	}

	record, shot := Record{Call: number}, newSnapshot(s.names)
	record.Failure = guarded(func() {
		defer shot.unlock()
		for _, arg := range args {
			s.names.forgetOwn(arg)
			shot.visit(arg)
			record.Types = append(record.Types, s.names.spell(arg.Type()))
		}
		shot.complete()
		// A variable that is too large must not cost the call its place in the sample.
		for _, v := range globals {
			if s.digest(v) != 0 {
				shot.limit += MaxValues
				shot.add(reflect.ValueOf(v.Pointer))
			}
		}
		shot.complete()
		s.encoder.record(&record, shot, args, globals)
	})
	s.work += shot.work
	if record.Failure != "" {
		clear(s.encoder.known) // it may list objects that were never written
		record = Record{Call: number, Failure: record.Failure}
	}
	if s.out.Encode(record) != nil || record.Failure != "" {
		return nil
	}
	return &openCall{number, shot}
}

func (s *session) open() bool {
	file, err := os.CreateTemp(s.config.Dir, RecordsPrefix)
	if err != nil {
		return false // whet says that it recorded no call
	}
	if s.encoder.text.file, err = os.Create(file.Name() + TextSuffix); err != nil {
		return false
	}
	s.out = gob.NewEncoder(file)
	return true
}

// startBurst returns the package variables to record with the burst's first call.
func (s *session) startBurst(stratum int64) (globals []Variable) {
	if s.bursts == 1 {
		s.firstSize = s.encoder.size
	}
	s.thin()
	s.bursts, s.stratum, s.burstStart = s.bursts+1, stratum, s.work
	s.encoder.burst++

	// The latest state suits the most calls, since tables grow. It is also taken at
	// the start and half way, for a run that ends sooner than the first one did.
	strata, stage := s.plan.Calls/s.plan.Stratum, 0
	if stratum+s.thinning.Load() >= strata {
		stage = 2
	} else if stratum >= strata/2 {
		stage = 1
	}
	if s.hasGlobals[stage] {
		return nil
	}
	s.hasGlobals[stage] = true
	var unchanged []Variable
	s.names.setOwn(nil) // as when the initial digests were taken
	for _, v := range s.config.Variables {
		switch {
		case v.Package != "":
		case !v.Written && s.digest(v) == s.initial[v.Name]:
			unchanged = append(unchanged, v)
		case v.Used:
			globals = append(globals, v)
		}
	}
	s.names.setOwn(unchanged)
	return globals
}

// thin halves the number of strata until bursts like those so far fit the budgets.
// Whet drops the bursts that it would not have taken, so the sample stays even.
func (s *session) thin() {
	if s.bursts < 2 {
		return
	}
	more := 1.0
	if s.plan.Chosen {
		more = hugeSize / sizeBudget
	}
	// These are the parts of each budget that one burst takes.
	work, size := float64(s.work)/workBudget/more/float64(s.bursts), float64(s.encoder.size-s.firstSize)/sizeBudget/more/float64(s.bursts-1)
	for {
		planned := float64(s.plan.Calls / s.plan.Stratum / s.thinning.Load())
		least := leastBursts
		if size*more*planned > hugeSize/sizeBudget {
			least = 1
		}
		if planned < float64(2*least) || max(work, size)*planned <= 1 {
			return
		}
		s.thinning.Store(2 * s.thinning.Load())
		// Where it is large state that costs, the further calls of a burst share it for nothing.
		if s.plan.Burst > 1 && work*planned <= 1 {
			s.burst.Store(2 * s.burst.Load())
			work *= 2
		}
	}
}

func (s *session) exit(call *openCall, panicked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, after := Record{Call: call.number, Ended: true, Thinning: s.thinning.Load()}, newSnapshot(s.names)
	record.Failure = guarded(func() {
		defer after.unlock()
		after.limit = 2 * call.before.limit
		for _, o := range call.before.objects {
			after.add(o.reference)
		}
		after.complete()
		record.Changed = s.encoder.changes(call.before, after)
	})
	s.work += after.work
	if panicked {
		record.Failure = Panicked
	}
	if record.Failure != "" {
		clear(s.encoder.known) // later calls must not count on what this one did
	}
	_ = s.out.Encode(record) // a call with no end is left out
}
