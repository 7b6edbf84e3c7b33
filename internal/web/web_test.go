package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/web"
)

type quiet struct{}

func (quiet) Step(string, ...any) {}

func open(t *testing.T, source string) *web.Site {
	t.Helper()
	site, err := web.Open(t.Context(), web.Options{Store: store.Store{Dir: t.TempDir()}, Source: source, Encode: render.JSON, Progress: quiet{}})
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func get(site *web.Site, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	site.Handler(web.Guard{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost:1"+target, nil))
	return w
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// profileOf writes a CPU profile in which each function spends a second on line 4 of its file.
func profileOf(t *testing.T, files map[string]string) string {
	t.Helper()
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, {Name: "cpu", Unit: "nanoseconds"}}})
	for function, file := range files {
		frame := b.Frame(stacks.Frame{Function: function, File: filepath.ToSlash(file), Line: 4, StartLine: 3})
		b.Add([]stacks.FrameID{frame}, []int64{100, 1e9})
	}
	var data strings.Builder
	if err := b.Profile().Write(&data); err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(t.TempDir(), "cpu.pprof"), data.String())
}

func TestOnlyThisMachinesOwnPageIsAnswered(t *testing.T) {
	site := open(t, "")
	for _, c := range []struct {
		host, from string
		exposed    bool
		want       int
	}{
		{"localhost:8080", "same-origin", false, http.StatusOK},
		{"127.0.0.1:8080", "", false, http.StatusOK},
		{"[::1]", "", false, http.StatusOK},
		{"box.example:8080", "", false, http.StatusOK},
		{"192.0.2.1:8080", "", true, http.StatusOK},
		{"192.0.2.1:8080", "", false, http.StatusForbidden},
		{"other.example:8080", "", true, http.StatusForbidden},
		{"localhost.other.example", "", false, http.StatusForbidden},
		{"localhost:8080", "cross-site", false, http.StatusForbidden},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/api/runs", nil)
		r.Host = c.host
		r.Header.Set("Sec-Fetch-Site", c.from)
		guard := web.Guard{Host: "box.example"}
		if c.exposed {
			guard.Token, r.URL.RawQuery = "key", "token=key"
		}
		site.Handler(guard).ServeHTTP(w, r)
		if policy := w.Header().Get("Content-Security-Policy"); w.Code != c.want || !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%+v: status %d, policy %q", c, w.Code, policy)
		}
	}
}

func TestAProfileExposesOnlyItsOwnSource(t *testing.T) {
	home, elsewhere := t.TempDir(), t.TempDir()
	t.Chdir(home)
	code := func(name, word string) string {
		return fmt.Sprintf("package main\n\nfunc %s() {\n\tprintln(%q)\n}\n", name, word)
	}
	files := map[string]string{
		"main.mine":       write(t, filepath.Join(home, "mine.go"), code("mine", "welcome")),
		"main.outside":    write(t, filepath.Join(elsewhere, "outside.go"), code("outside", "private")),
		"main.notes":      write(t, filepath.Join(home, "notes.txt"), code("notes", "private")),
		"main.undeclared": write(t, filepath.Join(home, "other.go"), code("other", "private")),
		"main.init":       filepath.Join(home, "other.go"),
		"main.climbing":   home + "/../" + filepath.Base(elsewhere) + "/climbing.go",
	}
	write(t, filepath.Join(elsewhere, "climbing.go"), code("climbing", "private"))
	if link := filepath.Join(home, "link.go"); os.Symlink(write(t, filepath.Join(elsewhere, "linked.go"), code("linked", "private")), link) == nil {
		files["main.linked"] = link
	}
	site := open(t, profileOf(t, files))

	var served, exported strings.Builder
	served.WriteString(get(site, "/api/report").Body.String())
	for function := range files {
		served.WriteString(get(site, "/api/source?fn="+function).Body.String())
	}
	if _, err := site.Export(t.Context(), &exported); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"page": served.String(), "export": exported.String()} {
		if !strings.Contains(text, `\"welcome\"`) || strings.Contains(text, `\"private\"`) {
			t.Errorf("the %s should have the profile's own source, and no other", name)
		}
	}
}

func TestATableIsCutByBothCosts(t *testing.T) {
	site := open(t, write(t, filepath.Join(t.TempDir(), "stacks.txt"), "root;a 5\nroot;b 4\nroot;rare 1\n"))
	for question, want := range map[string]string{"rows=1": "[{a} {root}] 2", "rows=1&q=RAR": "[{rare}] 0"} {
		var reply struct {
			Answer struct {
				Rows    []struct{ Function string }
				Omitted int
			}
		}
		err := json.NewDecoder(get(site, "/api/top?"+question).Body).Decode(&reply)
		if got := fmt.Sprint(reply.Answer.Rows, reply.Answer.Omitted); err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", question, got, err, want)
		}
	}
}

func TestALinkIsToOneVersionOfAFile(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "stacks.txt"), "root;a 5\n")
	first := open(t, file)
	var reply struct{ Answer struct{ ID string } }
	if err := json.NewDecoder(get(first, "/api/session").Body).Decode(&reply); err != nil {
		t.Fatal(err)
	}
	question := "/api/top?run=" + url.QueryEscape(reply.Answer.ID)
	same, other := get(first, question).Body.String(), get(open(t, write(t, file, "root;b 55\n")), question).Body.String()
	if !strings.Contains(same, `"rows"`) || !strings.Contains(other, "an earlier version") {
		t.Errorf("got %s, and after recording again %s", same, other)
	}
}

func TestThePageCannotNameAFile(t *testing.T) {
	other := profileOf(t, map[string]string{"main.hidden": ""})
	site := open(t, profileOf(t, map[string]string{"main.shown": ""}))
	for _, parameter := range []string{"run", "base"} {
		if body := get(site, "/api/top?"+parameter+"="+url.QueryEscape(other)).Body.String(); !strings.Contains(body, "no stored run") {
			t.Errorf("%s: %s", parameter, body)
		}
	}
}

func TestNamesCannotEndTheExportsScript(t *testing.T) {
	var page strings.Builder
	if _, err := open(t, profileOf(t, map[string]string{"</script><b>bold": "<!--.go"})).Export(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, "<b>bold") || strings.Contains(text, "<!--") || !strings.Contains(text, `\u003cb\u003ebold`) {
		t.Error("a name is missing, or is not escaped")
	}
}

func TestViewsFollowTheSource(t *testing.T) {
	t.Setenv("PATH", "") // so that no source is compiled
	for source, want := range map[string]string{
		"":                                       "runs",
		"../read/timeline/testdata/server.trace": "overview flame graph top source timeline gc runs",
		write(t, filepath.Join(t.TempDir(), "gc.log"), "gc 1 @0.010s 1%: 0.01+1.0+0.01 ms clock, 0.02+0.1/0.5/0.1+0.02 ms cpu, 4->4->1 MB, 4 MB goal, 0 MB stacks, 0 MB globals, 2 P\n"): "overview gc runs",
		write(t, filepath.Join(t.TempDir(), "old.txt"), "BenchmarkParse-2 \t 1000\t 1200 ns/op\n"):                                                                                       "benchmarks runs",
	} {
		var reply struct{ Answer struct{ Views []string } }
		site := open(t, source)
		if err := json.NewDecoder(get(site, "/api/session").Body).Decode(&reply); err != nil || strings.Join(reply.Answer.Views, " ") != want {
			t.Errorf("%q has the views %q (%v), want %q", source, reply.Answer.Views, err, want)
		}
		if _, err := site.Export(t.Context(), io.Discard); (err != nil) != (source == "") {
			t.Errorf("exporting %q: %v", source, err)
		}
	}
}

func TestAnExposedAddressNeedsItsToken(t *testing.T) {
	for address, exposed := range map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true} {
		if guard := web.NewGuard(address, &net.TCPAddr{IP: net.ParseIP(address)}); (guard.Token != "") != exposed {
			t.Errorf("%s has the token %q", address, guard.Token)
		}
	}
	guard := web.NewGuard("", &net.TCPAddr{})
	handler := open(t, "").Handler(guard)
	for _, path := range []string{"/", "/assets/page.js", "/api/runs"} {
		for query, want := range map[string]int{
			"": http.StatusUnauthorized, "?token=": http.StatusUnauthorized, guard.Query() + "x": http.StatusUnauthorized, guard.Query(): http.StatusOK,
		} {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost:1"+path+query, nil))
			if w.Code != want || want != http.StatusOK && strings.Contains(w.Body.String(), guard.Token) {
				t.Errorf("%s%s: status %d: %.100s", path, query, w.Code, w.Body)
			}
		}
	}
}

func TestAnEarlierRunsSecretsAreNotExported(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"manifest.json":  `{"format": 1, "command": "run", "target": "http://h/hunter2", "flags": ["-ldflags=-X 'main.key=a hunter2'", "-race"], "warnings": [{"kind": "idle", "message": "http://h/hunter2 was idle."}]}`,
		"execution.json": `{"title": "http://h/hunter2", "remote": true, "processes": [{}]}`,
		"load.json":      `{"target": "GET http://h/hunter2"}`,
		"fix.json":       `{"fixes": [{"status": "rejected", "reason": "the program's standard error changes: line 1 was \"hunter2\", and is \"\""}]}`,
		"report.json":    `{"benchmarks": [{"name": "BenchmarkA", "failures": [{"label": "head", "message": "panic: hunter2"}]}]}`,
	} {
		write(t, filepath.Join(dir, name), text)
	}
	if err := os.Rename(profileOf(t, map[string]string{"main.work": ""}), filepath.Join(dir, "cpu.pprof")); err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if _, err := open(t, dir).Export(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	if before, _, found := strings.Cut(page.String(), "hunter2"); found {
		t.Errorf("the secret follows %s", before[len(before)-200:])
	}
	for _, kept := range []string{"main.key=…", "GET http://h/…", "standard error changes", "main.work"} {
		if !strings.Contains(page.String(), kept) {
			t.Errorf("%q is missing", kept)
		}
	}
}
