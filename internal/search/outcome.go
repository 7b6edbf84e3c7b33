package search

import (
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
	"slices"
)

// An Outcome is what became of one edit.
type Outcome struct {
	propose.Edit

	Status Status `json:"status"`
	Cause  Cause  `json:"cause,omitempty"`
	// Check is the one that showed its gain, or that stands against it.
	Check *check.Result `json:"check,omitempty"`
	// Reason is the cause and the check in words, which package render fills in.
	Reason string `json:"reason"`

	// Measured compares the code with and without it, on top of the edits kept
	// before it. Together counts the other edits that shared that measurement.
	Measured []speed.Measurement `json:"measured"`
	Together int                 `json:"together"`

	Exercised Exercised `json:"exercised,omitempty"`

	// Step is a suggestion or an attempt alone, as a change to the code with the
	// edits kept before it. The caller fills in Diff from it.
	Step patch.Patch `json:"-"`
	Diff string      `json:"patch,omitempty"`
	// Proof holds all the checks of a suggestion.
	Proof []check.Result `json:"proof,omitempty"`
}

// A Status says whether an edit is in the final patch.
type Status string

// The statuses.
const (
	Kept      Status = "kept"
	Rejected  Status = "rejected"
	Suggested Status = "suggested" // it passed, and waits for the user to accept its assumption
)

// A Cause says what decided an edit's status.
type Cause string

// The causes.
const (
	Checked       Cause = "checked"        // its check says it all
	Unconfirmed   Cause = "unconfirmed"    // it won its trial, and the proof did not show that gain
	NotExercised  Cause = "not-exercised"  // no comparison ran any of its lines
	Obsolete      Cause = "obsolete"       // it no longer applies after the other edits
	TooSmall      Cause = "too-small"      // it addresses too little time to measure
	CommandFailed Cause = "command-failed" // the attempt says how
	NoEdit        Cause = "no-edit"        // the command changed no code
	Untried       Cause = "untried"        // the time ran out
)

// Exercised says how many of an edit's lines ran in a comparison.
type Exercised string

// How many ran.
const (
	All     Exercised = "all"
	Some    Exercised = "some"
	None    Exercised = "none"
	Unknown Exercised = "unknown" // it has no line that can be seen to run
)

// Concealed returns a copy of the outcome of an edit to a program, without what
// that program reads and writes: see [prove.Concealed].
func (o Outcome) Concealed() *Outcome {
	if o.Check != nil {
		o.Check = new(prove.Concealed(*o.Check))
	}
	o.Proof = slices.Clone(o.Proof)
	for i, r := range o.Proof {
		o.Proof[i] = prove.Concealed(r)
	}
	if o.Attempt != nil { // the command has seen the brief, and may repeat it
		o.Attempt = new(*o.Attempt)
		o.Attempt.Output = ""
	}
	o.Measured = prove.ConcealedMeasurements(o.Measured)
	return &o
}
