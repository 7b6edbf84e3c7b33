// Package propose is where changes come from: the rules, a diff, or a shell command.
// A proposer only offers them. Package search chooses, and package prove judges.
package propose

import (
	"context"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/workload"
)

// A Proposer offers changes.
type Proposer interface {
	// Propose returns changes to the code as a patch leaves it, most promising
	// first. It is called again after each round that keeps one, and may repeat itself.
	Propose(ctx context.Context, current patch.Patch) ([]*Proposal, error)
}

// A Proposal is some edits that stand or fall together.
type Proposal struct {
	Edits []Edit // at least one

	// Shares holds the share of each case's time that the edits address. Every case
	// that enters their code has an entry. It is nil if no profile speaks for them.
	Shares map[workload.Case]float64

	// Apply adds the edits to a patch, which may have grown since they were proposed.
	// If they break the code, the error is a [*gotool.BuildError]. It is nil if a command failed.
	Apply func(context.Context, patch.Patch) (patch.Patch, error)
}

// An Edit is a change in one place.
type Edit struct {
	Rule     string  `json:"rule"` // "patch" for the user's, and "with" for a command's
	File     string  `json:"file"`
	Line     int     `json:"line"` // before any change
	Function string  `json:"function"`
	Change   string  `json:"change"` // what it does
	Share    float64 `json:"share"`  // of the time of the case where it is largest

	// A suggestion is right only under its Assumption. The user accepts it by its ID.
	ID         string `json:"id,omitempty"`
	Assumption string `json:"assumption,omitempty"`
	// RestrictsInput is set if that assumption rules out some values, such as NaN.
	RestrictsInput bool `json:"-"`
	// Attempt is set if a command made the edit.
	Attempt *Attempt `json:"attempt,omitempty"`

	// Source is the text of its line.
	Source string `json:"-"`
	// Within is the function that holds it, before any change, if that is known.
	Within patch.Span `json:"-"`
}

// A Key names an edit in a way that survives changes to other lines.
type Key struct {
	rule, file, function, source string
}

// Key returns the edit's key.
func (e Edit) Key() Key { return Key{e.Rule, e.File, e.Function, e.Source} }

// Largest returns the largest of some shares.
func Largest(shares map[workload.Case]float64) float64 {
	var most float64
	for _, share := range shares {
		most = max(most, share)
	}
	return most
}
