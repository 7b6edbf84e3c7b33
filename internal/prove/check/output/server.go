package output

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/workload"
)

type server struct {
	*workload.Server
	base     *workload.Build
	warnings *finding.Warnings

	inOrder *baseline
	// concurrent holds the answers in flight together to those that came one at a
	// time. A request whose answer depends on the others is not compared there.
	concurrent *baseline
}

func (s *server) Compare(ctx context.Context, head *workload.Build, _ bool) (check.Result, error) {
	if s.inOrder == nil {
		for range 2 {
			if err := s.repeat(ctx); err != nil {
				return check.Result{}, err
			}
		}
	}
	responses, err := s.Ask(ctx, head, nil)
	if crash, ok := errors.AsType[*workload.Crash](err); ok {
		return check.Result{Kind: check.Output, Status: check.Failed, Cause: Crash, Output: crash.Error()}, nil
	} else if err != nil {
		return check.Result{}, err
	}
	if err := repeatWhile(func() bool { return s.difference(responses) != nil }, func() error { return s.repeat(ctx) }); err != nil {
		return check.Result{}, err
	}
	if result := s.difference(responses); result != nil {
		result.Counterexample.Input = result.Name
		return *result, nil
	}
	result := s.inOrder.conclude(s.warnings)
	result.Count, result.Conditions = len(responses.InOrder)/2, []check.Condition{Concurrent}
	return result, nil
}

// repeat asks the original, and allows for whatever differs from the last time.
func (s *server) repeat(ctx context.Context) error {
	responses, err := s.Ask(ctx, s.base, nil)
	if err != nil {
		return fmt.Errorf("%s fails before any change: %w", s.Name(), err)
	}
	if s.inOrder == nil {
		s.inOrder, s.concurrent = newBaseline(s.sequence(responses), false), newBaseline(observation{}, true)
		for _, r := range responses.InOrder {
			s.add(s.concurrent.first, r, r.Request)
		}
	}
	s.inOrder.learn(s.sequence(responses))
	for _, r := range responses.Concurrent {
		s.concurrent.learn(s.add(observation{}, r, r.Request))
	}
	return nil
}

func (s *server) difference(responses *workload.Responses) *check.Result {
	if result := s.inOrder.difference(s.sequence(responses)); result != nil {
		return result
	}
	for _, r := range responses.Concurrent {
		if result := s.concurrent.difference(s.add(observation{}, r, r.Request)); result != nil {
			result.Conditions = []check.Condition{Concurrent}
			return result
		}
	}
	return nil
}

func (s *server) sequence(responses *workload.Responses) observation {
	o := observation{}
	for i, r := range responses.InOrder {
		s.add(o, r, i)
	}
	return o
}

func (s *server) add(o observation, r workload.Response, ordinal int) observation {
	// The date is the clock's. The framing depends on how the body was written,
	// and a client reads the same bytes either way.
	var header strings.Builder
	_ = r.Header.WriteSubset(&header, map[string]bool{"Date": true, "Content-Length": true, "Transfer-Encoding": true})
	code := strconv.Itoa(r.Status)
	if r.Status == 0 {
		code = "no whole answer"
	}
	name := s.RequestName(r.Request)
	o[part{ResponseStatus, name, ordinal}] = workload.ContentOf(code)
	o[part{ResponseHeader, name, ordinal}] = workload.ContentOf(strings.ReplaceAll(header.String(), "\r", ""))
	o[part{ResponseBody, name, ordinal}] = r.Body
	return o
}

func (s *server) Exercise(ctx context.Context, b *workload.Build, env []string) error {
	_, err := s.Ask(ctx, b, env)
	if errors.As(err, new(*workload.Crash)) {
		return nil // what it ran until then still counts
	}
	return err
}
