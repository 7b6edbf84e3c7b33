// Package server fetches profiles from a process that serves net/http/pprof.
package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/endpoint"
)

// A Server is a process's pprof handlers.
type Server struct {
	// Only and Window are what the URL asked for, as in /debug/pprof/profile?seconds=5.
	Only   string
	Window time.Duration

	base   url.URL
	access endpoint.Access
}

// The handlers that are not named for a profile.
const (
	CPU   = "profile"
	Trace = "trace"
)

const maxSeconds = 1 << 20 // twelve days

// New reads the URL of a server, of its pprof index, or of one handler.
func New(text string, access endpoint.Access) (*Server, error) {
	u, err := endpoint.Parse(text)
	if err != nil {
		return nil, err
	}
	s := &Server{base: *u, access: access}
	path := strings.TrimSuffix(u.Path, "/") + "/"
	if i := strings.LastIndex(path, "pprof/"); i >= 0 {
		s.base.Path, s.Only = path[:i+len("pprof/")], strings.Trim(path[i+len("pprof/"):], "/")
	} else {
		s.base.Path = path + "debug/pprof/"
	}
	query := u.Query()
	if text := query.Get("seconds"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds >= 0 && seconds <= maxSeconds) {
			return nil, fmt.Errorf("seconds in the URL must be a number from 0 to %d", maxSeconds)
		}
		s.Window = time.Duration(seconds * float64(time.Second))
	}
	query.Del("seconds")
	query.Del("debug")
	s.base.RawQuery = query.Encode()
	return s, nil
}

// Name identifies the server, without credentials.
func (s *Server) Name() string {
	return s.base.Scheme + "://" + s.base.Host + strings.TrimSuffix(s.base.EscapedPath(), "/debug/pprof/")
}

// ErrMissing is wrapped by the error for a handler that the server lacks.
var ErrMissing = errors.New("there is no pprof handler")

// Limits on an answer.
const (
	maxProfile = 256 << 20
	maxTrace   = 8 << 30
	patience   = 30 * time.Second // beyond the window
)

// Profile returns a profile: of the next seconds, or with 0, as it stands now.
// The heap is collected first, since its profile is otherwise two cycles old.
func (s *Server) Profile(ctx context.Context, handler string, seconds int) ([]byte, error) {
	var data endpoint.Chunks
	if err := s.fetch(ctx, handler, time.Duration(seconds)*time.Second, &data, maxProfile, "\x1f\x8b"); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// WriteTrace writes an execution trace of the coming window.
func (s *Server) WriteTrace(ctx context.Context, window time.Duration, w io.Writer) error {
	return s.fetch(ctx, Trace, window, w, maxTrace, "go 1.")
}

// fetch copies a handler's answer, which must start with magic.
func (s *Server) fetch(ctx context.Context, handler string, window time.Duration, w io.Writer, limit int64, magic string) error {
	u, query := s.base, s.base.Query()
	if window > 0 {
		query.Set("seconds", strconv.FormatFloat(window.Seconds(), 'f', -1, 64))
	}
	if handler == "heap" {
		query.Set("gc", "1")
	}
	u.Path, u.RawQuery = u.Path+handler, query.Encode()
	wait := window + patience
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("it did not answer within %v; it may be stopped or badly overloaded", wait))
	defer cancel()

	var start head
	err := s.access.Fetch(ctx, &u, nil, io.MultiWriter(&start, w), limit)
	status, _ := errors.AsType[*endpoint.StatusError](err)
	switch {
	case window > 0 && (errors.Is(err, endpoint.ErrCutOff) || err == nil && len(start) == 0):
		return writeTimeout(window)
	case err == nil && !bytes.HasPrefix(start, []byte(magic)):
		answer := start.describe(endpoint.NewRequest(http.MethodGet, &u, s.access.Header))
		return fmt.Errorf(`%w at %s, which answered with %s; if that is a login page, give credentials with -H "Authorization: ..." or -H "Cookie: ...", and otherwise the URL of the port that serves profiles`,
			ErrMissing, s.nameOf(handler), answer)
	case status == nil:
		return err
	case status.Code == http.StatusNotFound:
		return s.missing(handler)
	case strings.HasPrefix(status.Message, "Could not enable"):
		return errors.New("a CPU profile or trace is already in progress, and Go allows one at a time; wait for it to end, or pause the continuous profiler if there is one")
	case window > 0 && (strings.Contains(status.Message, "WriteTimeout") || status.Code >= http.StatusBadGateway):
		return writeTimeout(window)
	}
	return err
}

func (s *Server) nameOf(handler string) string {
	return s.base.Scheme + "://" + s.base.Host + s.base.EscapedPath() + handler
}

func (s *Server) missing(handler string) error {
	return fmt.Errorf(`%w at %s; import _ "net/http/pprof" and serve http.DefaultServeMux on a private port, or give that port's URL if it has one`,
		ErrMissing, s.nameOf(handler))
}

func writeTimeout(window time.Duration) error {
	return fmt.Errorf("it would not wait for a recording of %v: its WriteTimeout, or a proxy's timeout, is probably shorter; give a shorter --duration, or serve pprof from an http.Server without a write timeout", window)
}
