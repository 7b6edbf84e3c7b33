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
	if seconds, err := strconv.ParseUint(query.Get("seconds"), 10, 20); err == nil {
		s.Window = time.Duration(seconds) * time.Second
	}
	query.Del("seconds")
	query.Del("debug")
	s.base.RawQuery = query.Encode()
	return s, nil
}

// Name identifies the server, without credentials.
func (s *Server) Name() string {
	return s.base.Scheme + "://" + s.base.Host + strings.TrimSuffix(s.base.Path, "/debug/pprof/")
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
	var data bytes.Buffer
	if err := s.fetch(ctx, handler, seconds, &data, maxProfile); err != nil {
		return nil, err
	}
	if data.Len() == 0 && seconds > 0 {
		return nil, writeTimeout(seconds)
	}
	if !bytes.HasPrefix(data.Bytes(), []byte("\x1f\x8b")) { // a catch-all handler answered
		return nil, s.missing(handler)
	}
	return data.Bytes(), nil
}

// WriteTrace writes an execution trace of the next seconds.
func (s *Server) WriteTrace(ctx context.Context, seconds int, w io.Writer) error {
	return s.fetch(ctx, Trace, seconds, w, maxTrace)
}

func (s *Server) fetch(ctx context.Context, handler string, seconds int, w io.Writer, limit int64) error {
	u, query := s.base, s.base.Query()
	if seconds > 0 {
		query.Set("seconds", strconv.Itoa(seconds))
	}
	if handler == "heap" {
		query.Set("gc", "1")
	}
	u.Path, u.RawQuery = u.Path+handler, query.Encode()
	wait := time.Duration(seconds)*time.Second + patience
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("it did not answer within %v; it may be stopped or badly overloaded", wait))
	defer cancel()

	err := s.access.Fetch(ctx, &u, nil, w, limit)
	status, _ := errors.AsType[*endpoint.StatusError](err)
	switch {
	case errors.Is(err, endpoint.ErrCutOff) && seconds > 0:
		return writeTimeout(seconds)
	case status == nil:
		return err
	case status.Code == http.StatusNotFound:
		return s.missing(handler)
	case strings.HasPrefix(status.Message, "Could not enable"):
		return errors.New("a CPU profile or trace is already in progress, and Go allows one at a time; wait for it to end, or pause the continuous profiler if there is one")
	case seconds > 0 && (strings.Contains(status.Message, "WriteTimeout") || status.Code >= http.StatusBadGateway):
		return writeTimeout(seconds)
	}
	return err
}

func (s *Server) missing(handler string) error {
	return fmt.Errorf(`%w at %s%s; import _ "net/http/pprof" and serve http.DefaultServeMux on a private port, or give that port's URL if it has one`,
		ErrMissing, s.base.Path, handler)
}

func writeTimeout(seconds int) error {
	return fmt.Errorf("it would not wait for a recording of %d s: its WriteTimeout, or a proxy's timeout, is probably shorter; give a shorter --duration, or serve pprof from an http.Server without a write timeout", seconds)
}
