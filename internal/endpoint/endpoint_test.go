package endpoint

import (
	"net/http"
	"strings"
	"testing"
)

func TestNameHidesCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:hunter2@host/a?key=hunter2&hunter2#hunter2": "https://host/a?key=…",
		"hunter2@host:8080": "http://host:8080",
		":6060/debug":       "http://localhost:6060/debug",
	} {
		if u, err := Parse(text); err != nil || Name(u) != want {
			t.Errorf("%s gave %v, %v", text, u, err)
		}
	}
	for _, text := range []string{"http://me:hunter2/x@host", "ftp://me:hunter2@host", "http:///hunter2", "http://me:hunter2%@host"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestScrub(t *testing.T) {
	u, _ := Parse("http://me:password@host/?key=query+value")
	req := NewRequest("GET", u, http.Header{"Cookie": {"a=first; b=second"}})
	text := "refused password, query value, first, second and " + req.Header.Get("Authorization")
	if got := Scrub(text, req); got != "refused …, …, …, … and … …" {
		t.Error(got)
	}
}

func TestHeaderStaysOneLine(t *testing.T) {
	if name, value, err := ParseHeader("x-key:  a: b "); name != "X-Key" || value != "a: b" || err != nil {
		t.Error(name, value, err)
	}
	for _, text := range []string{"A: b\r\nC: d", "A B: c", ": c", "A"} {
		if _, _, err := ParseHeader(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
