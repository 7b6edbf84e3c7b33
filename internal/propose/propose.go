// Package propose is where changes come from: the rules, or a diff. A proposer
// only suggests. Package search chooses, and package prove judges.
package propose

import (
	"context"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/workload"
)

// A Proposer suggests changes.
type Proposer interface {
	// Propose returns changes to the code as a patch leaves it, most promising
	// first. It is called again after each round that keeps one, and may repeat itself.
	Propose(ctx context.Context, current patch.Patch) ([]*Proposal, error)
}

// A Proposal is some edits that stand or fall together.
type Proposal struct {
	Edits []Edit // at least one

	// Shares holds the share of each case's time that the edits address. Every case
	// that enters their code has an entry. A proposal with none goes straight to a proof.
	Shares map[workload.Case]float64

	// Apply adds the edits to a patch, which may have grown since they were proposed.
	// If they break the code, the error is a [*gotool.BuildError].
	Apply func(context.Context, patch.Patch) (patch.Patch, error)
}

// An Edit is a change in one place.
type Edit struct {
	Rule     string  `json:"rule"` // "patch" for the user's
	File     string  `json:"file"`
	Line     int     `json:"line"` // before any change
	Function string  `json:"function"`
	Change   string  `json:"change"` // what it does
	Share    float64 `json:"share"`  // of the time of the case where it is largest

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
