package store

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestConceal(t *testing.T) {
	for _, c := range [][2]string{
		{`{"flags": ["-tags=a", "-ldflags=-s -X main.a=KEY -X 'main.b=two KEYS' --X=main.a=KEYS"]}`, `{"flags": ["-tags=a", "-ldflags=-s -X main.a=… -X 'main.b=…' --X=main.a=…"]}`},
		{`{"details": ["-ldflags=all=-X=a/b.c=K=Y -race -ldflags=\"-X=d.e=K Y\""]}`, `{"details": ["-ldflags=all=-X=a/b.c=… -race -ldflags=\"-X=d.e=…\""]}`},
		{`{"target":"POST https://h:1/hook/KEY?a=… and 2 more","n":12345678901234567890}`, `{"target":"POST https://h:1/… and 2 more","n":12345678901234567890}`},
		{`{"kind":"idle","message":"http://h/KEY: load \"--profile http://h/K\"."}`, `{"kind":"idle","message":"http://h/…: load \"--profile http://h/…\"."}`},
		{`{"status":"rejected","reason":"the program's standard error changes: line 1 was \"KEY\", and is \"K\""}`, `{"status":"rejected","reason":"the program's standard error changes"}`},
		{`{"status":"rejected","reason":"TestA fails: a_test.go:3: KEY"}`, `{"status":"rejected","reason":"TestA fails"}`},
		{`{"status":"rejected","reason":"the server ended by itself, with exit status 1: KEY"}`, `{"status":"rejected","reason":"the server ended by itself, with exit status 1"}`},
		{`{"kind":"failed","message":"BenchmarkA failed in the head: panic: KEY"}`, `{"kind":"failed","message":"BenchmarkA failed in the head."}`},
		{`{"label":"head","message":"KEY"}`, `{"label":"head","message":"it failed, and what it printed is not stored"}`},
		{`{"problem":"it ended with exit status 1:\nKEY"}`, `{"problem":"it ended with exit status 1"}`},
		// These stay as they are.
		{`{"target":"GET http://h/","name":"BenchmarkParse/http://a/b","patch":"+\tget(\"http://a/b\")"}`},
		{`{"status":"rejected","reason":"it does not compile: a.go:1: undefined: b"}`},
		{`{"label":"head","message":"did not finish within 1s"}`},
	} {
		want := c[1]
		if want == "" {
			want = c[0]
		}
		if got := Conceal([]byte(c[0])); string(got) != want || !bytes.Equal(Conceal(got), got) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLinkValuesAreMaskedAndPutBack(t *testing.T) {
	source := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(source, []byte("package main\nvar key, branch string\nfunc main() { println(key, branch) }\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	const ldflags = `-ldflags=-s -X 'main.key=open\ sesame' -X main.branch=main`
	for name, c := range map[string]struct {
		known Manifest
		build []string
	}{
		"in the build information": {Manifest{}, []string{ldflags}},
		"in GOFLAGS alone":         {Manifest{GOFLAGS: `-v "` + ldflags + `"`}, []string{ldflags, "-trimpath"}},
	} {
		d, err := Store{t.TempDir()}.Begin(t.Context(), c.known)
		if err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("go", append(append([]string{"build", "-o", d.Path("bin/a.exe")}, c.build...), source)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		linked, _ := os.ReadFile(d.Path("bin/a.exe"))
		run, err := d.Commit()
		if err == nil {
			run, err = OpenRun(run.Dir)
		}
		if err != nil {
			t.Fatal(err)
		}
		if stored, _ := run.ReadFile("bin/a.exe"); bytes.Contains(stored, []byte("sesame")) || !bytes.Contains(stored, []byte("main.main\x00")) {
			t.Errorf("%s: the value is stored, or a function has lost its name", name)
		}
		path, err := run.Executable("bin/a.exe", t.TempDir(), "", []string{ldflags})
		if restored, _ := os.ReadFile(path); err != nil || !bytes.Equal(restored, linked) {
			t.Errorf("%s: it is not as it was linked: %v", name, err)
		}
		if _, err := run.Executable("bin/a.exe", t.TempDir(), "", nil); err == nil || !strings.Contains(err.Error(), "-X main.key") {
			t.Errorf("%s: without the flags: %v", name, err)
		}
	}
}
