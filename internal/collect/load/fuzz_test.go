package load

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// FuzzRequests checks that each request of a file goes on the wire as one
// request, and that the command line's credentials stay with its own server.
func FuzzRequests(f *testing.F) {
	f.Add("# a list\n/é\nhttp://b/2?q=1\n\nPOST /3 HTTP/1.1\nk: own\n\none\n\ntwo\n\n### next\nput /4\n")
	f.Add("POST /\nContent-Length: 9\nTransfer-Encoding: chunked\nHost: c\n\n{}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "<@") { // it would read a file
			return
		}
		base := Request{Method: "GET", URL: &url.URL{Scheme: "http", Host: "a", User: url.User("me")}}
		requests, _ := parseRequests("r.http", text, base)
		for _, r := range requests {
			if r.URL.User == base.URL.User && !strings.EqualFold(r.URL.Hostname(), "a") {
				t.Fatalf("%s has the credentials of %s", r.URL, base.URL)
			}
			m, err := Plan{}.prepare(r)
			if err != nil || m.wire == nil {
				continue
			}
			wire := bufio.NewReader(bytes.NewReader(m.wire))
			sent, err := http.ReadRequest(wire)
			if err != nil {
				t.Fatalf("%v in %q", err, m.wire)
			}
			if body, err := io.ReadAll(sent.Body); err != nil || sent.Method != r.Method || !bytes.Equal(body, r.Body) || wire.Buffered() > 0 {
				t.Fatalf("%+v is sent as %q", r, m.wire)
			}
		}
	})
}
