package pyroscope

import (
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/endpoint"
)

// FuzzParse checks that a query is one call, about a range of time that a server can be asked for.
func FuzzParse(f *testing.F) {
	f.Add("pyroscope://me:pw@localhost:4040/prefix?service=api&from=2d&until=now-1h&tenant=a&profile=cpu,heap")
	f.Add(`pyroscope+https://localhost?labels={a="b"}&from=2026-01-01T09:00:00+01:00`)
	f.Add("pyroscope://localhost?service=a&from=213505d")
	now := time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, source string) {
		q, err := Parse(source, endpoint.Access{}, now)
		if err != nil || !Is(source) {
			return
		}
		if !q.From.Before(q.Until) || q.From.Unix() < 0 || len(q.Selector) <= len("{}") ||
			!strings.HasSuffix(q.url.Path, "") || q.url.RawQuery != "" {
			t.Fatalf("%s: %s", q.url, q.Name())
		}
	})
}
