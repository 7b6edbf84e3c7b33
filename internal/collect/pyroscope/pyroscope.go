// Package pyroscope fetches merged profiles from Grafana Pyroscope, through its
// Connect API.
package pyroscope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whet/whet/internal/endpoint"
)

// Is reports whether a source names a Pyroscope query.
func Is(source string) bool { return endpoint.IsURL(source) && strings.HasPrefix(source, "pyroscope") }

// A Query selects the profiles of some processes over a range of time.
type Query struct {
	Selector    string // as in {service_name="api"}
	From, Until time.Time
	Kinds       []string // empty unless the URL names some

	url    *url.URL
	access endpoint.Access
	older  bool // the server has only the deprecated call
}

const example = "pyroscope://HOST:4040?service=NAME&from=1h"

// Parse reads pyroscope://HOST/PREFIX?service=NAME&from=1h, in which the scheme
// may be pyroscope+https. Times count back from now.
func Parse(source string, access endpoint.Access, now time.Time) (*Query, error) {
	scheme, rest, _ := strings.Cut(source, "://")
	u, err := endpoint.Parse(cmp.Or(strings.TrimLeft(strings.TrimPrefix(scheme, "pyroscope"), "+"), "http") + "://" + rest)
	if err != nil {
		return nil, fmt.Errorf("a Pyroscope source has the form %s, or starts with pyroscope+https://", example)
	}
	params, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("a Pyroscope source has a malformed query; percent-encode any % or ; in it")
	}
	known := []string{"service", "labels", "from", "until", "tenant", "profile"}
	for key := range params {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("a Pyroscope source takes only %s", strings.Join(known, ", "))
		}
	}
	q := &Query{url: u.JoinPath("querier.v1.QuerierService"), access: endpoint.Access{TLS: access.TLS, Header: http.Header{}}}
	q.url.RawQuery, q.url.Path = "", "/"+strings.TrimPrefix(q.url.Path, "/")
	maps.Copy(q.access.Header, access.Header)
	q.access.Header.Set("Content-Type", "application/proto")
	if tenant := params.Get("tenant"); tenant != "" {
		q.access.Header.Set("X-Scope-OrgID", tenant)
	}
	if kinds := params.Get("profile"); kinds != "" {
		q.Kinds = strings.Split(kinds, ",")
	}

	var matchers []string
	if service := params.Get("service"); service != "" {
		matchers = append(matchers, "service_name="+strconv.Quote(service))
	}
	if labels := strings.Trim(params.Get("labels"), "{} "); labels != "" {
		matchers = append(matchers, labels)
	}
	if matchers == nil {
		return nil, fmt.Errorf("name a service, as in %s", example)
	}
	q.Selector = "{" + strings.Join(matchers, ",") + "}"

	if q.Until, err = parseTime(cmp.Or(params.Get("until"), "now"), now); err != nil {
		return nil, err
	}
	if q.From = q.Until.Add(-time.Hour); params.Has("from") {
		if q.From, err = parseTime(params.Get("from"), now); err != nil {
			return nil, err
		}
	}
	if q.From.Unix() < 0 {
		return nil, errors.New("from must be later than 1970")
	}
	if !q.From.Before(q.Until) {
		return nil, errors.New("from must be earlier than until; both count back from now, as in from=2h&until=1h")
	}
	return q, nil
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	// The plus of a zone's offset arrives as a space.
	if t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+")); err == nil {
		return t, nil
	}
	ago, scale := strings.TrimPrefix(strings.TrimPrefix(text, "now"), "-"), time.Duration(1)
	if days, ok := strings.CutSuffix(ago, "d"); ok {
		ago, scale = days+"h", 24
	}
	d, err := time.ParseDuration(ago)
	if err != nil || d.Abs() > math.MaxInt64/scale {
		return now, fmt.Errorf("%q is not a time; write how long ago, as in 30m or 2d, or a moment, as in 2026-01-31T09:00:00Z", text)
	}
	return now.Add(-d * scale), nil
}

// Name describes the query, without credentials.
func (q *Query) Name() string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%s at %s, %s to %s UTC", q.Selector, q.url.Host, q.From.UTC().Format(layout), q.Until.UTC().Format(layout))
}

// Types returns the profile types that make up one of Go's kinds of profile.
// Pyroscope keeps each sample type apart.
func Types(kind string) []string {
	switch kind {
	case "cpu":
		return []string{"process_cpu:cpu:nanoseconds:cpu:nanoseconds"}
	case "allocs":
		return []string{"memory:alloc_objects:count:space:bytes", "memory:alloc_space:bytes:space:bytes"}
	case "heap":
		return []string{"memory:inuse_objects:count:space:bytes", "memory:inuse_space:bytes:space:bytes"}
	case "block", "mutex":
		return []string{kind + ":contentions:count:contentions:count", kind + ":delay:nanoseconds:contentions:count"}
	}
	return nil
}

// Fetch returns the sum of the matching profiles of one type. The answer is a
// pprof message, uncompressed.
func (q *Query) Fetch(ctx context.Context, profileType string) ([]byte, error) {
	const typeField, selectorField, startField, endField = 1, 2, 3, 4
	body := protowire.AppendString(protowire.AppendTag(nil, typeField, protowire.BytesType), profileType)
	body = protowire.AppendString(protowire.AppendTag(body, selectorField, protowire.BytesType), q.Selector)
	body = protowire.AppendVarint(protowire.AppendTag(body, startField, protowire.VarintType), uint64(q.From.UnixMilli()))
	body = protowire.AppendVarint(protowire.AppendTag(body, endField, protowire.VarintType), uint64(q.Until.UnixMilli()))

	if !q.older {
		const formatField, pprofFormat, pprofField, profileField = 6, 4, 5, 1
		answer, err := q.call(ctx, "SelectMergeStacktraces", protowire.AppendVarint(protowire.AppendTag(body, formatField, protowire.VarintType), pprofFormat))
		if profile, ok := field(answer, pprofField, profileField); ok {
			return profile, nil
		}
		// A server from before that format refuses it, or answers with a flame graph.
		if _, refused := errors.AsType[*endpoint.StatusError](err); err != nil && !refused {
			return nil, err
		}
		q.older = true
	}
	return q.call(ctx, "SelectMergeProfile", body)
}

// field returns the message that lies at a path of field numbers within another.
func field(message []byte, path ...protowire.Number) ([]byte, bool) {
	for len(path) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		switch {
		case size < 0:
			return nil, false
		case number == path[0] && kind == protowire.BytesType:
			_, _, tag := protowire.ConsumeTag(message)
			message, _ = protowire.ConsumeBytes(message[tag:])
			path = path[1:]
		default:
			message = message[size:]
		}
	}
	return message, true
}

func (q *Query) call(ctx context.Context, method string, body []byte) ([]byte, error) {
	const patience, limit = 5 * time.Minute, 256 << 20
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %v; ask for a shorter range", patience))
	defer cancel()
	var data endpoint.Chunks
	err := q.access.Fetch(ctx, q.url.JoinPath(method), body, &data, limit)
	if status, ok := errors.AsType[*endpoint.StatusError](err); ok && status.Code == http.StatusUnauthorized {
		err = fmt.Errorf("%w, and a tenant with &tenant=ID", err)
	} else if ok && status.Code == http.StatusNotFound {
		err = fmt.Errorf("%w; give the address of Pyroscope itself, not of Grafana", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot query Pyroscope at %s: %w", q.url.Host, err)
	}
	return data.Bytes(), nil
}
