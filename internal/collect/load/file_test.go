package load

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readRequests(t *testing.T, text string) string {
	dir := t.TempDir()
	for name, content := range map[string]string{"r.http": text, "body": "from a file"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	base := Request{Method: "GET", URL: &url.URL{Scheme: "http", Host: "a", User: url.User("me")}, Header: http.Header{"K": {"base"}}}
	requests, err := ReadRequests(filepath.Join(dir, "r.http"), base)
	if err != nil {
		return err.Error()
	}
	var got strings.Builder
	for _, r := range requests {
		fmt.Fprintf(&got, "%s %s %s %q;", r.Method, r.URL, r.Header["K"], r.Body)
	}
	return got.String()
}

func TestReadRequests(t *testing.T) {
	const file = "# a list\n/é\nhttp://b/2\n\nPOST /3 HTTP/1.1\nk: own\n\none\n\ntwo\n\n### next\nput /4\n\n< body\n"
	const want = `GET http://me@a/%C3%A9 [base] "";GET http://b/2 [base] "";POST http://me@a/3 [own] "one\n\ntwo";PUT http://me@a/4 [base] "from a file";`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, text := range []string{file, strings.ReplaceAll(file, "\n", "\r\n"), "\ufeff" + file, wide} {
		if got := readRequests(t, text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"":                          "holds no request",
		"hello\n":                   ":1: expected a request",
		"POST /\nBearer secret\n":   ":2: a header must be",
		"POST /\n\n{}\n\nGET /next": `:5: a request follows a body`,
	} {
		if got := readRequests(t, text); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%q gave %s", text, got)
		}
	}
}
