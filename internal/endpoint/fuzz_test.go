package endpoint

import (
	"net/http"
	"strings"
	"testing"
)

// FuzzParse checks that a URL's name leads to the same server and has no
// credentials.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{":8080", "localhost/a b?k=v w", "https://me:pw@[::1]:443/é?token=x&y#z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := Parse(text)
		if err != nil {
			return
		}
		named, err := Parse(Name(u))
		if err != nil || !SameOrigin(u, named) || named.User != nil {
			t.Fatalf("%s is named %s: %v", u, Name(u), err)
		}
		for pair := range strings.SplitSeq(named.RawQuery, "&") {
			if _, value, _ := strings.Cut(pair, "="); pair != "" && value != hidden {
				t.Fatalf("%s shows a value", Name(u))
			}
		}
	})
}

// FuzzParseHeader checks that a header is sent as the one line that was given.
func FuzzParseHeader(f *testing.F) {
	f.Add("x-token:  a\tb ")
	f.Add("A: b\r\nC: d")
	f.Fuzz(func(t *testing.T, text string) {
		name, value, err := ParseHeader(text)
		if err != nil {
			return
		}
		var wire strings.Builder
		if err := (http.Header{name: {value}}).Write(&wire); err != nil || wire.String() != name+": "+value+"\r\n" {
			t.Fatalf("it is sent as %q: %v", &wire, err)
		}
	})
}
