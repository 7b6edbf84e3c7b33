package dig

import (
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
)

// Top is the costliest places of a profile.
type Top struct {
	query.Top
	Context
}

// Top returns the costliest places, by cumulative or else flat cost.
func (s *Session) Top(granularity query.Granularity, byCum bool, trim query.Trim) *Top {
	return &Top{s.view.Top(granularity, byCum, trim), s.Context}
}

// Labels is the cost of each label's values.
type Labels struct {
	query.Labels
	Context
}

// Labels returns the costliest values of each label, up to limit unless that is 0.
func (s *Session) Labels(limit int) *Labels { return &Labels{s.view.Labels(limit), s.Context} }

// Peek is the callers and callees of some functions.
type Peek struct {
	query.Peek
	Context
}

// Peek returns the neighbours of the functions that match a regular expression.
func (s *Session) Peek(pattern string, granularity query.Granularity) (*Peek, error) {
	peek, err := s.view.Peek(pattern, granularity)
	peek.Functions = limited(s, peek.Functions)
	return &Peek{peek, s.Context}, err
}

// Fold returns the distinct stacks.
func (s *Session) Fold(granularity query.Granularity) query.Folded { return s.view.Fold(granularity) }

// CallGraph returns the costliest places and the calls between them.
func (s *Session) CallGraph(granularity query.Granularity, trim query.Trim, edgeFraction float64) query.CallGraph {
	return s.view.CallGraph(granularity, trim, edgeFraction)
}

// Profile returns the merged and filtered profile, with the chosen sample type as its default.
func (s *Session) Profile() *stacks.Profile {
	p := *s.view.Profile
	p.DefaultType = s.view.Type
	return &p
}
