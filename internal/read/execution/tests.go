package execution

import "time"

// A Test is what one top-level test did, with its subtests, as far as lists of
// the goroutines from time to time show.
type Test struct {
	// Function is the test's symbol. It is "" for the time outside any test.
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Parallel bool   `json:"parallel,omitempty"` // it calls t.Parallel

	Wall time.Duration `json:"wall_ns"`
	// Elapsed is its part of the process's time, which tests that run together share equally.
	Elapsed time.Duration `json:"elapsed_ns"`
	Spells  []Spell       `json:"spells"`
}

// A Spell is all the time that a test spent in one way at one line.
type Spell struct {
	Activity Activity      `json:"activity"`
	Function string        `json:"function,omitempty"`
	File     string        `json:"file,omitempty"` // "" for computing, which the CPU profile places
	Line     int           `json:"line,omitempty"`
	Wall     time.Duration `json:"wall_ns"`
	Elapsed  time.Duration `json:"elapsed_ns"`
}

// An Activity is what holds a test up.
type Activity string

// The activities.
const (
	Computing Activity = "computing"
	Child     Activity = "process" // waiting for another program
	Sleeping  Activity = "sleeping"
	IO        Activity = "io"
	Waiting   Activity = "waiting" // on a channel, a timer or a lock
)
