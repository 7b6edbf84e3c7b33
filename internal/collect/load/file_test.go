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
	for _, text := range []string{file, strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r"), "\ufeff" + file, wide} {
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

func TestRequestsAreThoseThatAnEditorSends(t *testing.T) {
	const post = `POST http://me@a/ [base] `
	for text, want := range map[string]string{
		"GET /a\n    /b\n    ?q=1\n&r=2 HTTP/1.1\nK: own\n/c":                      `GET http://me@a/a/b?q=1&r=2 [own] "";GET http://me@a/c [base] "";`,
		"@host = b:1\n@url = {{host}}/x\nPUT {{url}}\nK: {{ host }}\n\n{{host}}":   `PUT http://b:1/x [b:1] "b:1";`,
		"POST /\n\n{\n  // why\n  \"a\": {\"b\": {}}\n}\n# done\n":                 post + `"{\n  \"a\": {\"b\": {}}\n}";`,
		"POST /\n\n{}\n\n> {%\n  log({{x}})\n%}\n>> out.json\n<> old.json\nGET /b": post + `"{}";GET http://me@a/b [base] "";`,
		"POST /\n> {% log(1) %}\n\n> check.js":                                     post + `"";`,
		"POST /\n\n> a quotation\n<tag\n/>":                                        post + `"> a quotation\n<tag\n/>";`,
		"POST /\n@body\n\nPOST /\n\n< body\n\n/b":                                  post + `"from a file";` + post + `"from a file";GET http://me@a/b [base] "";`,

		"POST /\nContent-Type: application/x-www-form-urlencoded\n\na=é 1\n&b = 2 &\nc=%20\n": post + `"a=%C3%A9%201&b=2&c=%20";`,
		"POST /\nContent-Type: multipart/form-data; boundary=B\n\n--B\n\n< body\n--B--\n\n":   post + `"--B\r\n\r\nfrom a file\r\n--B--\r\n";`,
		"POST /\nContent-Type: application/x-ndjson\n\n{}\n{}\n\n\n":                          post + `"{}\n{}\n";`,
		"POST /\nContent-Type: text/uri-list\n\nhttp://b/1\nhttp://b/2":                       post + `"http://b/1\nhttp://b/2";`,

		"POST /\n\n{}\n\n/next": ":5: a request follows a body",
		"GET /\nK: {{token}}":   ":2: {{token}} has no value",
		"@a = 1\n@a = 2":        ":2: @a already has",
		"< {%\n%}\nGET /":       ":1: whet runs no script",
		"GET /\n> {%\n###":      ":3: a response handler",
		"GRAPHQL /":             ":1: GRAPHQL is",
		"GET /\nAuthorization: Digest me a-password": ":2: whet cannot work out Digest",
	} {
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := readRequests(t, saved); got != want && (want[0] != ':' || !strings.Contains(got, want)) {
				t.Errorf("%q\n got %s\nwant %s", saved, got, want)
			}
		}
	}
	for _, credentials := range []string{"me pass", "me:pass", "bWU6cGFzcw=="} {
		requests, err := parseRequests("r.http", "GET http://a/\nAuthorization: Basic "+credentials, Request{})
		if err != nil || requests[0].Header.Get("Authorization") != "Basic bWU6cGFzcw==" {
			t.Errorf("%s gave %v, %v", credentials, requests, err)
		}
	}
}
