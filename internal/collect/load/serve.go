package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/proc"
)

// CheckVacant sees that no other process would take the load that is meant for
// a server about to be started.
func (p Plan) CheckVacant() error {
	address := endpoint.Address(p.Requests[0].URL)
	if conn, err := net.DialTimeout("tcp", address, time.Second); err == nil {
		conn.Close()
		return fmt.Errorf("something already listens at %s, and would take the load; stop it, or record it with \"whet load URL --profile DEBUG_URL\"", address)
	}
	return nil
}

// Await returns once the plan's first request gets an answer other than 503.
func (p Plan) Await(ctx context.Context) error {
	const patience = time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the server did not answer at %s within %v; check the port, and give its arguments after --", endpoint.Name(p.Requests[0].URL), patience))
	defer cancel()
	for pause := 2 * time.Millisecond; ctx.Err() == nil; pause = min(pause*3/2, 100*time.Millisecond) {
		status, err := p.Ask(ctx, 0, io.Discard)
		if _, refused := errors.AsType[*net.OpError](err); err != nil && !refused && !errors.Is(err, io.EOF) && ctx.Err() == nil {
			m, _ := p.prepare(p.Requests[0])
			_, message := describe(err, status != 0, m)
			return errors.New("the server's first answer failed: " + message)
		}
		if err == nil && status != http.StatusServiceUnavailable {
			return nil
		}
		sleep(ctx, pause)
	}
	return context.Cause(ctx)
}

// Ask is [Plan.Fetch] without the header.
func (p Plan) Ask(ctx context.Context, request int, body io.Writer) (status int, err error) {
	status, _, err = p.Fetch(ctx, request, body)
	return status, err
}

// Fetch sends one of the plan's requests, once, and copies the answer's body.
func (p Plan) Fetch(ctx context.Context, request int, body io.Writer) (status int, header http.Header, err error) {
	if p.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.Timeout)
		defer cancel()
	}
	p.NoCompression, p.NoKeepAlive = true, true
	m, err := p.prepare(p.Requests[request])
	if err != nil {
		return 0, nil, err
	}
	resp, err := p.newTransport().RoundTrip(m.withBody().WithContext(ctx))
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(body, resp.Body)
	return resp.StatusCode, resp.Header, err
}

// Serve starts a server, calls use once it answers, and stops it. It is an error
// for the server to end by itself.
func (p Plan) Serve(ctx context.Context, cmd proc.Command, use func(ctx context.Context, pid int) error) (proc.Exit, error) {
	if err := p.CheckVacant(); err != nil {
		return proc.Exit{}, err
	}
	process, err := cmd.Start(ctx)
	if err != nil {
		return proc.Exit{}, err
	}
	running, ended := context.WithCancel(ctx)
	defer ended()
	exits := make(chan proc.Exit, 1)
	go func() {
		exit, _ := process.Wait() // its only error is ctx's
		exits <- exit
		ended()
	}()
	if err = p.Await(running); err == nil {
		err = use(running, process.Pid())
	}
	early := running.Err() != nil
	if process.Signal(syscall.SIGTERM) != nil {
		_ = process.Kill()
	}
	const grace = 3 * time.Second
	defer time.AfterFunc(grace, func() { _ = process.Kill() }).Stop()
	exit := <-exits
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if early {
		err = fmt.Errorf("the server ended by itself, with %v", exit)
	}
	return exit, err
}
