package web

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
)

// Limits on an answer, each well above what a screen shows.
const (
	maxBoxes = 30_000
	maxRows  = 1500 // by each of the two costs
	maxNodes = 100
)

// A selection is a profile of a source, filtered.
type selection struct {
	rec, base                     *recording.Recording
	kind, sampleType              string
	focus, ignore, hide, tagFocus string
	ownCode                       bool
}

type profile struct {
	selection
	session *dig.Session
	own     []string // sorted
	tops    map[query.Granularity]*ranking
}

func (s *Site) profile(q question) (*profile, error) {
	get := q.params.Get
	chosen := selection{
		rec: q.source.rec, kind: get("profile"), sampleType: get("type"),
		focus: get("focus"), ignore: get("ignore"), hide: get("hide"), tagFocus: get("tagfocus"), ownCode: get("own") != "",
	}
	if chosen.rec == nil {
		return nil, errors.New("there is no profile; record one with \"whet run\"")
	}
	var err error
	if chosen.base, err = s.baseOf(q); err != nil {
		return nil, err
	}
	return s.selected(chosen)
}

// baseOf returns what a question compares its source with, or nil.
func (s *Site) baseOf(q question) (*recording.Recording, error) {
	name := q.params.Get("base")
	if name == "" {
		return nil, nil
	}
	base, err := s.named(q.ctx, name)
	if err != nil {
		return nil, err
	}
	if base.rec == nil {
		return nil, fmt.Errorf("%s has no profile to compare with", name)
	}
	return base.rec, nil
}

func (s *Site) selected(c selection) (*profile, error) {
	return s.profiles.get(c, func() (*profile, error) {
		request := dig.Request{
			Kind: c.kind, OwnCode: c.ownCode, SourcePath: s.options.SourcePath, Logs: s.logs,
			Options: query.Options{SampleIndex: c.sampleType, Focus: c.focus, Ignore: c.ignore, Hide: c.hide, TagFocus: c.tagFocus},
		}
		if c.rec == s.first.rec {
			request.Binary = s.options.Binary
		}
		session, err := dig.Of(c.rec, c.base, request, s.options.Progress)
		if err != nil {
			return nil, err
		}
		return &profile{c, session, session.Own(), map[query.Granularity]*ranking{}}, nil
	})
}

// legend is what the page needs to show an answer's names and figures.
type legend struct {
	Own   []string `json:"own"` // those of its names that are the user's
	Scale scale    `json:"scale"`
}

// A scale says how many of a base unit a profile's own unit is.
type scale struct {
	Base string  `json:"base"` // "nanoseconds", "bytes" or a count
	Size float64 `json:"size"`
}

func scaleOf(m query.Measure) (s scale) {
	s.Base, s.Size = stacks.BaseUnit(m.Unit)
	return s
}

func (p *profile) owns(name string) bool {
	_, found := slices.BinarySearch(p.own, name)
	return found
}

func (p *profile) legend(m query.Measure, names ...string) legend {
	return legend{slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return !p.owns(name) }), scaleOf(m)}
}

// A shape is one of a selection's flame graphs.
type shape struct {
	selection
	tree, function string
}

func (s *Site) tree(wanted shape) (*query.Tree, error) {
	return s.trees.get(wanted, func() (*query.Tree, error) {
		if wanted.tree == "" {
			return s.plant(wanted.selection)
		}
		whole, err := s.tree(shape{selection: wanted.selection})
		switch {
		case err != nil:
			return nil, err
		case wanted.tree == "callers":
			return whole.Callers(wanted.function), nil
		case wanted.tree == "callees":
			return whole.Callees(wanted.function), nil
		}
		return whole.Inverted(), nil
	})
}

// plant makes a top-down tree. In a comparison it has both profiles, where the
// other views have their difference.
func (s *Site) plant(c selection) (*query.Tree, error) {
	base := c.base
	c.base = nil
	current, err := s.selected(c)
	if err != nil {
		return nil, err
	}
	folded := current.session.Fold(query.Functions)
	if base == nil {
		return query.NewTree(folded, nil), nil
	}
	c.rec, c.kind, c.sampleType = base, "", folded.Type
	if slices.Contains(base.Kinds(), current.kind) {
		c.kind = current.kind
	}
	before, err := s.selected(c)
	if err != nil {
		return nil, err
	}
	return query.NewTree(folded, new(before.session.Fold(query.Functions))), nil
}

type flame struct {
	query.Slice
	dig.Context
	legend
}

func (s *Site) flame(q question) (any, error) {
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	tree, err := s.tree(shape{p.selection, q.params.Get("tree"), q.params.Get("fn")})
	if err != nil {
		return nil, err
	}
	slice := tree.Slice(q.number("from"), q.number("to"), q.count("columns", 1000, 20_000), q.count("boxes", maxBoxes, maxBoxes))
	return &flame{slice, p.session.Context, p.legend(slice.Measure, slice.Names...)}, nil
}

// search returns the regular expression for a search. As in the page, the text
// is found as it stands, or as a regular expression if it is one.
func (q question) search() string {
	text := q.params.Get("q")
	pattern := "(?i)" + regexp.QuoteMeta(text)
	if _, err := regexp.Compile(text); err == nil {
		pattern += "|(?:" + text + ")"
	}
	return pattern
}

func (s *Site) search(q question) (any, error) {
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	tree, err := s.tree(shape{selection: p.selection})
	if err != nil {
		return nil, err
	}
	match, err := tree.Search(q.search())
	return struct {
		query.Match
		query.Measure
		legend
	}{match, tree.Measure, p.legend(tree.Measure)}, err
}

func (s *Site) graph(q question) (any, error) {
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	const leastShare = 0.005
	graph := p.session.CallGraph(query.Functions, query.Trim{Count: q.count("nodes", 25, maxNodes)}, leastShare)
	// Laying out a dense graph would hold the page up for seconds.
	graph.Edges = graph.Edges[:min(len(graph.Edges), 2*len(graph.Nodes))]
	var names []string
	for _, node := range graph.Nodes {
		names = append(names, node.Function)
	}
	return struct {
		query.CallGraph
		dig.Context
		legend
	}{graph, p.session.Context, p.legend(graph.Measure, names...)}, nil
}

func (q question) function() string { return "^" + regexp.QuoteMeta(q.params.Get("fn")) + "$" }

func (s *Site) listing(q question) (any, error) {
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	listing, err := p.session.Fork().List(q.ctx, q.function(), true)
	if err != nil {
		return nil, p.explain(q, err)
	}
	return struct {
		*dig.Listing
		legend
	}{listing, p.legend(listing.Measure)}, nil
}

// assembly leaves out any base, whose addresses are those of another build.
func (s *Site) assembly(q question) (any, error) {
	q.params.Del("base")
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	code, err := p.session.Fork().Disassemble(q.function())
	if err != nil {
		return nil, p.explain(q, err)
	}
	return struct {
		*dig.Disassembly
		legend
	}{code, p.legend(code.Measure)}, nil
}

// explain words for the page the commonest failure, which is that the function
// was chosen in another profile.
func (p *profile) explain(q question, err error) error {
	if _, absent := p.session.Peek(q.function(), query.Functions); absent != nil {
		return fmt.Errorf("%s has no cost in this profile; choose a function from the list, or another sample type", q.params.Get("fn"))
	}
	return err
}
