// Package web shows recordings in a browser: from a server, or as one file.
//
// The page, which is built from ui into assets, asks questions by name. Each is
// answered by the flow or query that the terminal uses, for as much as is in
// view. An exported file holds the answers to the likely questions.
package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/store"
)

// Progress is told of slow work.
type Progress interface {
	Step(format string, args ...any)
}

// Options say what to show.
type Options struct {
	Store      store.Store
	Source     string   // empty for the last run, if there is one
	Base       string   // a source to compare its profiles with, or ""
	SourcePath []string // more directories from which source may be shown
	Binary     string   // the executable that Source profiled, or ""

	// Encode writes JSON as --json does, with no null lists.
	Encode   func(io.Writer, any) error
	Progress Progress
}

// A Site answers the page's questions.
type Site struct {
	options     Options
	first, base *source // base may be nil

	// mu is held for a whole answer: recordings read their parts when first asked.
	mu       sync.Mutex
	sources  recent[string, *source]
	profiles recent[selection, *profile]
	trees    recent[shape, *query.Tree]
	logs     dig.Logs
	commands map[string]string // of stored runs, by id
}

// Open reads the sources.
func Open(ctx context.Context, options Options) (*Site, error) {
	s := &Site{options: options, logs: dig.Logs{}, commands: map[string]string{}}
	s.sources.limit, s.profiles.limit, s.trees.limit = 2, 4, 4
	var err error
	if s.first, err = s.open(ctx, options.Source); err != nil {
		return nil, err
	}
	if options.Base != "" {
		if s.base, err = s.open(ctx, options.Base); err != nil {
			return nil, err
		}
		if _, err := s.profile(question{ctx: ctx, params: url.Values{"base": {s.base.id}}, source: s.first}); err != nil {
			return nil, err
		}
	}
	// What is slow from here on is shown in the page.
	s.options.Progress = silent{}
	return s, nil
}

type silent struct{}

func (silent) Step(string, ...any) {}

// Start returns the fragment of the page's address that it should open at.
func (s *Site) Start() string {
	if s.base == nil {
		return ""
	}
	return "#" + url.Values{"view": {"flame"}, "base": {s.base.id}}.Encode()
}

// An endpoint answers one kind of question.
type endpoint struct {
	answer func(*Site, question) (any, error)
	bulky  bool // its answer has no nil lists, and is too large to be searched for them
	stored bool // its answer repeats a run's documents, in which an earlier whet left secrets
}

func endpointOf(name string) (endpoint, bool) {
	e, ok := map[string]endpoint{
		"session":    {answer: (*Site).session, stored: true},
		"report":     {answer: (*Site).report, stored: true},
		"comparison": {answer: (*Site).comparison, stored: true},
		"runs":       {answer: (*Site).runs, stored: true},
		"result":     {answer: (*Site).result, bulky: true, stored: true},
		"history":    {answer: (*Site).history},
		"flame":      {answer: (*Site).flame, bulky: true},
		"search":     {answer: (*Site).search},
		"top":        {answer: (*Site).top},
		"graph":      {answer: (*Site).graph},
		"source":     {answer: (*Site).listing},
		"assembly":   {answer: (*Site).assembly},
		"lanes":      {answer: traced(laneList), bulky: true},
		"tile":       {answer: traced(tile), bulky: true},
		"span":       {answer: traced(spanAt), bulky: true},
		"goroutine":  {answer: traced(goroutine), bulky: true},
		"site":       {answer: traced(site)},
		"cycles":     {answer: (*Site).cycles},
		"pauses":     {answer: (*Site).pauses},
	}[name]
	return e, ok
}

// A question is an endpoint's parameters, and the source that they name.
type question struct {
	ctx    context.Context
	params url.Values
	source *source
}

// number returns a parameter, or 0 if it is missing or not a whole number.
func (q question) number(name string) int64 {
	n, _ := strconv.ParseInt(q.params.Get(name), 10, 64)
	return n
}

// count returns a parameter that has a default and a limit.
func (q question) count(name string, usual, most int) int {
	return int(min(cmp.Or(max(q.number(name), 0), int64(usual)), int64(most)))
}

// ask answers a question.
func (s *Site) ask(ctx context.Context, name string, params url.Values) (answer any, err error) {
	e, ok := endpointOf(name)
	if !ok {
		return nil, fmt.Errorf("there is no question %q", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	q := question{ctx: ctx, params: params}
	if q.source, err = s.named(ctx, params.Get("run")); err != nil {
		return nil, err
	}
	return e.answer(s, q)
}

// named returns a source that the page names by its id. That is never a path of its own
// choosing: only what the command line gave, or the id of a stored run.
func (s *Site) named(ctx context.Context, name string) (*source, error) {
	switch {
	case name == "" || name == s.first.id:
		return s.first, nil
	case s.base != nil && name == s.base.id:
		return s.base, nil
	case strings.Contains(name, versionMark):
		return nil, fmt.Errorf("this link is to %s, which is another file than the one being served, or an earlier version of it", name)
	case !s.options.Store.Holds(name):
		return nil, fmt.Errorf("there is no stored run %q; it may have been pruned", name)
	}
	return s.sources.get(name, func() (*source, error) {
		// An id is looked up here, since a file in the working directory could have that name.
		all, _, err := s.options.Store.List()
		if err != nil {
			return nil, err
		}
		for _, run := range all {
			if run.ID == name {
				return s.openRun(ctx, run)
			}
		}
		return nil, fmt.Errorf("run %s cannot be read; \"whet runs\" says why", name)
	})
}
