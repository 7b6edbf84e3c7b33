package differential

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// startLimit is how long a package may take to initialise.
const startLimit = time.Minute

// maxHistory is enough inputs to fill a usual cache, and so to show what it evicts.
const maxHistory = 2048

// A server is a harness process that runs inputs. It starts when it is first
// needed, and again after an input has ended it.
type server struct {
	binary string
	env    []string

	process  *proc.Process
	exited   chan proc.Exit
	pipes    []*os.File
	requests *gob.Encoder
	replies  *gob.Decoder
	stderr   strings.Builder

	// history holds the latest inputs that the present process has run.
	history []harness.Input
}

// An outcome is a reply, or the end of the process that should have given it.
type outcome struct {
	harness.Reply
	crash string // what the process printed as it ended
}

func (c *comparison) newServer(s *side, binary, mode string) *server {
	return &server{binary: binary, env: slices.Concat(s.env, c.log.Env(), []string{
		harness.EnvMode + "=" + mode, harness.EnvDir + "=" + filepath.Dir(binary), "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	})}
}

func (s *server) start(ctx context.Context) error {
	childIn, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return err
	}
	s.pipes, s.history = []*os.File{in, out}, nil
	s.stderr.Reset()
	process, err := proc.Command{
		Path: s.binary, Args: []string{"-test.run=^" + harness.ServeTest + "$"}, Dir: filepath.Dir(s.binary), Env: s.env,
		Stdin: childIn, Stdout: childOut, Stderr: &firstBytes{&s.stderr},
	}.Start(ctx)
	_ = childOut.Close() // so that reading ends when the process does
	if err != nil {
		return err
	}
	exited := make(chan proc.Exit, 1)
	s.process, s.exited = process, exited
	go func() {
		exit, _ := process.Wait() // a cancellation shows in the context
		exited <- exit
	}()
	defer time.AfterFunc(startLimit, func() { _ = process.Kill() }).Stop()
	replies := bufio.NewReader(out)
	for line := ""; !strings.HasSuffix(line, harness.Greeting); {
		if line, err = replies.ReadString('\n'); err != nil {
			exit := s.stop()
			return &harnessError{fmt.Errorf("the package ended with %v as it initialised outside its own directory:\n%s", exit, &s.stderr)}
		}
	}
	s.requests, s.replies = gob.NewEncoder(in), gob.NewDecoder(replies)
	return nil
}

// stop ends the process, if there is one.
func (s *server) stop() (exit proc.Exit) {
	if s.process != nil {
		_ = s.process.Kill()
		exit, s.process = <-s.exited, nil
	}
	for _, pipe := range s.pipes {
		_ = pipe.Close()
	}
	s.pipes = nil
	return exit
}

// firstBytes keeps the start of what a process prints, where a crash says why.
type firstBytes struct{ text *strings.Builder }

func (w *firstBytes) Write(p []byte) (int, error) {
	const most = 16 << 10
	w.text.Write(p[:min(len(p), max(0, most-w.text.Len()))])
	return len(p), nil
}

// run returns an outcome for each request, up to the first that ends the process.
func (s *server) run(ctx context.Context, requests ...harness.Request) ([]outcome, error) {
	if s.process == nil {
		if err := s.start(ctx); err != nil {
			return nil, err
		}
	}
	// Sending goes on beside receiving, or both pipes could fill.
	sent, process, encoder := make(chan struct{}), s.process, s.requests
	go func() {
		defer close(sent)
		for _, request := range requests {
			if encoder.Encode(request) != nil {
				return
			}
		}
	}()
	defer func() { <-sent }()
	var outcomes []outcome
	for _, request := range requests {
		// The process has its own watchdog, which a stuck runtime could not run.
		backstop := time.AfterFunc(request.Timeout+startLimit, func() { _ = process.Kill() })
		var o outcome
		err := s.replies.Decode(&o.Reply)
		backstop.Stop()
		s.history = append(s.history[max(0, len(s.history)-maxHistory):], request.Input)
		if err != nil {
			o = s.crashed(request.Input)
		}
		if outcomes = append(outcomes, o); err != nil || o.Capped {
			s.stop()
			break
		}
	}
	return outcomes, context.Cause(ctx)
}

// runOne returns the outcome of one request.
func (s *server) runOne(ctx context.Context, request harness.Request) (outcome, error) {
	outcomes, err := s.run(ctx, request)
	if err != nil {
		return outcome{}, err
	}
	return outcomes[0], nil
}

// crashed returns the outcome of an input that ended the process.
func (s *server) crashed(in harness.Input) outcome {
	// Closing its output is the last thing that a process does, unless it printed
	// into the protocol and lives on.
	select {
	case exit := <-s.exited:
		s.exited <- exit
	case <-time.After(time.Second):
	}
	exit := s.stop()
	o := outcome{crash: s.stderr.String()}
	reason := exit.String()
	for line := range strings.Lines(o.crash) {
		if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			reason = strings.TrimSpace(line)
			break
		}
	}
	o.Capped = exit.Signal != 0 || slices.ContainsFunc([]string{"out of memory", "cannot allocate memory", "stack overflow"}, func(text string) bool {
		return strings.Contains(o.crash, text)
	})
	o.Failed = true
	if len(in) > 0 {
		o.Facts = []harness.Fact{{After: in[len(in)-1].ID, Subject: harness.TheCall, Text: "ends the process: " + reason, Form: harness.Ending}}
	}
	return o
}
