package fix

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// A server is a main package with a load. Its behaviour is its answers.
type server struct {
	pkg      *gotool.Package
	args     []string
	plan     *load.Plan
	warnings *warnings

	original []answer
	took     time.Duration // by one run under the load
}

// An answer is the response to one request. Its body is nil if that varies by itself.
type answer struct {
	status int
	body   *digest
}

// mostAnswers bounds the requests whose answers are compared.
const mostAnswers = 100

func (s *server) build(tool gotool.Tool, scratch string) builds {
	return builds{s.pkg.ImportPath: benchmark.Program(tool, s.pkg, scratch)}
}

func (s *server) workloads() []workload  { return []workload{{s.pkg.ImportPath, s.pkg.ProgramName()}} }
func (s *server) runTime() time.Duration { return s.took }

func (s *server) requestName(i int) string {
	return s.plan.Requests[i].Method + " " + endpoint.Name(s.plan.Requests[i].URL)
}

// ask starts a version of the server and sends it each request once.
func (s *server) ask(ctx context.Context, version builds, then func(context.Context) error) (answers []answer, err error) {
	path, err := version[s.pkg.ImportPath].Layout(ctx, 0)
	if err != nil {
		return nil, err
	}
	var said proc.Transcript
	exit, err := s.plan.Serve(ctx, proc.Command{Path: path, Args: s.args, Stderr: &said}, func(ctx context.Context, _ int) error {
		for i := range min(len(s.plan.Requests), mostAnswers) {
			body := newDigest()
			status, err := s.plan.Ask(ctx, i, body)
			if err != nil {
				return fmt.Errorf("%s got no whole answer", s.requestName(i))
			}
			body.head, answers = nil, append(answers, answer{status, body})
		}
		return then(ctx)
	})
	if s.took == 0 { // the first run has the load
		s.took = exit.Wall
	}
	if err != nil && ctx.Err() == nil {
		if text := said.String(); text != "" {
			err = fmt.Errorf("%w: %s", err, abridge(text))
		}
		err = rejection(err.Error())
	}
	return answers, err
}

func nothing(context.Context) error { return nil }

// prepare asks twice, with a load between so that the clock moves on.
func (s *server) prepare(ctx context.Context, original builds) (err error) {
	s.original, err = s.ask(ctx, original, func(ctx context.Context) error {
		result, err := load.Run(ctx, *s.plan)
		if err == nil && result.Failed > result.Requests/2 {
			err = fmt.Errorf("%s of the requests failed; \"whet run --load\" shows how", unit.Percent(result.ErrorRate))
		}
		return err
	})
	var again []answer
	if err == nil {
		again, err = s.ask(ctx, original, nothing)
	}
	if err != nil {
		return errors.New(s.pkg.ProgramName() + " fails before any change: " + err.Error())
	}
	for i, a := range again {
		if !a.body.equal(s.original[i].body) {
			s.original[i].body = nil
			s.warnings.add("not-repeatable", "The answer to %s differs between runs of the original, so only its status is compared.", s.requestName(i))
		}
	}
	return nil
}

func (s *server) verify(ctx context.Context, changed builds) error {
	answers, err := s.ask(ctx, changed, nothing)
	if err != nil {
		return err
	}
	for i, now := range answers {
		if was := s.original[i]; now.status != was.status {
			return rejection(fmt.Sprintf("the status of %s changes from %d to %d", s.requestName(i), was.status, now.status))
		} else if was.body != nil && !was.body.equal(now.body) {
			return rejection("the answer to " + s.requestName(i) + " changes")
		}
	}
	return nil
}

func (s *server) check() string {
	bodies := 0
	for _, a := range s.original {
		if a.body != nil {
			bodies++
		}
	}
	return fmt.Sprintf("The server's answers are unchanged: the status of %s, and the body of %d.", unit.Plural(len(s.original), "request"), bodies)
}

func (s *server) compare(ctx context.Context, plan experiment.Plan, before, after builds, _ []workload) ([]*experiment.Result, error) {
	const pairs = 6
	plan.Budget, plan.Timeout = max(2*plan.Budget, 2*pairs*s.took), patience(s.took)
	side := func(label string, b builds) experiment.Command {
		return experiment.Command{Label: label, Command: proc.Command{Args: s.args}, Build: b[s.pkg.ImportPath], Load: s.plan}
	}
	result, err := experiment.Commands(ctx, plan, s.pkg.ProgramName(), []experiment.Command{side(labelBefore, before), side(labelAfter, after)})
	return []*experiment.Result{result}, err
}

// judgeServer lets a measurement under load stand on whichever figure decides:
// one that got worse, or else one that got better, or else the CPU time.
func (m *Measurement) judgeServer(r *experiment.Result) {
	if r.Sample(experiment.TailLatency, labelBefore) == nil || r.Sample(experiment.TailLatency, labelAfter) == nil {
		return
	}
	names := map[string]string{experiment.CPUTime: "CPU per request", experiment.Time: "mean latency", experiment.TailLatency: "p99 latency"}
	deciding, beside := experiment.CPUTime, experiment.Time
	switch cpu, mean := r.Change(deciding).Verdict, r.Change(beside).Verdict; {
	case cpu == stats.Worse:
	case r.Change(experiment.TailLatency).Verdict == stats.Worse:
		deciding, beside = experiment.TailLatency, deciding
	case mean == stats.Worse || mean == stats.Better && cpu != stats.Better:
		deciding, beside = beside, deciding
	}
	m.Time, m.Before, m.After = r.Change(deciding), r.Sample(deciding, labelBefore).Median, r.Sample(deciding, labelAfter).Median
	m.Effect = fmt.Sprintf("%s in %s; %s in %s", effect(m.Time), names[deciding], effect(r.Change(beside)), names[beside])
}
