package logtext

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// output has a line ahead of its marker, and all that a wrapping might disturb.
const output = "before\nBEGIN here\n\tindented, \"quoted\" a->b\n\nkey: größe=1\n"

var format = Format{Marker: func(text []byte) int {
	if !bytes.HasSuffix(text, []byte("BEGIN here")) {
		return -1
	}
	return len(text) - len("BEGIN here")
}}

// unwrap returns the text of each source in a log.
func unwrap(t *testing.T, log string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := Scan(strings.NewReader(log), format, func(line Line) error {
		texts[line.Source] += string(line.Text) + "\n"
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// each wraps every line. In the layout, § stands for the line, ¶ for it as a
// JSON string, and @ for a number that grows from one digit to two.
func each(layout, text string) (log string) {
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		log += strings.NewReplacer("§", line, "¶", quote(line), "@", fmt.Sprint(i+8)).Replace(layout) + "\n"
	}
	return log
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func TestEachLineWrapped(t *testing.T) {
	for name, tt := range map[string]struct{ layout, source string }{
		"clean":         {"§", ""},
		"CRLF":          {"§\r", ""},
		"indented":      {"    §", ""},
		"colour":        {"\x1b[1;32m§\x1b[0m\x1b[K", ""},
		"Buildkite":     {"\x1b_bk;t=17600000@\a§", ""},
		"Jenkins":       {"\x1b[8mha:////4Kq@==\x1b[0m[2026-03-02T10:00:00.@Z] §", ""},
		"GitHub":        {"2026-03-02T10:00:00.@Z §", ""},
		"gh run view":   {"bench\tRun all\t2026-03-02T10:00:00.@Z §", "bench Run all"},
		"GitLab":        {"2026-03-02T10:00:00.@Z 01O §", ""},
		"TeamCity":      {"[10:00:00] :\t [Step 2/2] §", "Step"},
		"docker build":  {"#12 @.400 §", "#12"},
		"Compose":       {"\x1b[36mdb-1  | \x1b[0m§", "db-1"},
		"kubectl":       {"[pod/api-5d9/app] 2026-03-02T10:00:00.@Z §", "pod/api-5d9/app"},
		"stern":         {"api-5d9 app §", "api-5d9 app"},
		"CRI":           {"2026-03-02T10:00:00.@Z stderr F §", ""},
		"syslog":        {"Mar @ 10:00:00 box api[812]: §", "box api[812]"},
		"Heroku":        {"2026-03-02T10:00:00.@+00:00 app[web.1]: §", "app[web.1]"},
		"Go's log":      {"2026/03/02 10:00:00 main.go:@: §", ""},
		"request ids":   {"10:00:00 @f9a2c-77e1-4b0d-9c3a INFO §", ""},
		"grep -H":       {"logs/a.txt:§", "logs/a.txt"},
		"slog":          {`{"time":"@","level":"INFO","msg":¶}`, ""},
		"slog, as text": {`time=@ level=INFO msg=¶ pid=7`, "7"},
		"slog in a pod": {`[pod/a/b] {"msg":¶}`, "pod/a/b"},
		"journalctl":    {`{"_PID":"812","MESSAGE":¶,"_HOSTNAME":"box"}`, "812 box"},
		"Elastic":       {`{"kubernetes":{"pod":{"name":"api-a"}},"message":¶}`, "api-a"},
		"Fluent Bit":    {`{"log":¶,"stream":"stderr","kubernetes":{"pod_name":"api-a"}}`, "api-a"},
	} {
		if got := unwrap(t, each(tt.layout, output)); got[tt.source] != output || len(got) != 1 {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// chunks cuts text into pieces of n bytes, and formats each as a JSON string.
func chunks(layout, text string, n int) (log string) {
	for piece := range slices.Chunk([]rune(text), n) {
		log += fmt.Sprintf(layout, quote(string(piece))) + "\n"
	}
	return log
}

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = io.WriteString(z, text)
	_ = z.Close()
	return b.String()
}

func TestWholeFilesWrapped(t *testing.T) {
	var entries []map[string]any
	rows := [][]string{{"@timestamp", "@logStream", "@message"}}
	for line := range strings.Lines(output) {
		line = strings.TrimSuffix(line, "\n")
		entries = append(entries, map[string]any{"message": line, "resource": map[string]any{"pod_name": "api", "port": 80}})
		rows = append(rows, []string{"2026-03-02 10:00:00", "api", line})
	}
	array, _ := json.Marshal(entries)
	indented, _ := json.MarshalIndent(entries, "", "  ")
	nested, _ := json.MarshalIndent(map[string]any{"events": entries}, "", "\t")
	table := func(separator rune, rows ...[]string) string {
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = separator
		_ = w.WriteAll(rows)
		return b.String()
	}
	long := `{"host":"api","padding":"` + strings.Repeat("x", dockerFragment-40) + `","stack":` + quote(output) + "}\n"
	const stamp = "2026-03-02T10:00:00Z "

	for name, tt := range map[string]struct{ log, source string }{
		"gzip":                  {gzipped(each("web-1 | §", output)), "web-1"},
		"rsyslog":               {each("Mar  2 10:00:00 box api: §", strings.ReplaceAll(output, "\t", "#011")), "box api"},
		"go test -json":         {chunks(`{"Action":"output","Package":"a/b","Output":%s}`, output, 3), "a/b"},
		"go test -json, in CI":  {chunks(stamp+`{"Action":"output","Package":"a/b","Output":%s}`, output, 3), "a/b"},
		"one record":            {`{"msg":"watchdog","stack":` + quote(output) + "}", ""},
		"a long one, in Docker": {chunks(`{"log":%s,"stream":"stderr"}`, long, dockerFragment), "api"},
		"slog in an export":     {`{"podName":"api","line":` + quote(`{"stack":`+quote(output)+"}") + "}", "api"},
		"array":                 {string(array), "api"},
		"indented array":        {string(indented), "api"},
		"array in an object":    {string(nested), "api"},
		"CSV":                   {table(',', rows...), "api"},
		"CSV, with semicolons":  {table(';', rows...), "api"},
		"CSV, in one cell":      {table(',', rows[0], []string{"10:00:00", "api", output}), "api"},
		"CRI, in parts":         {each(stamp+"stdout P §\n"+stamp+"stdout F", output), ""},
		"GitLab, in parts":      {each(stamp+"01O \n"+stamp+"01O+§", output), ""},
	} {
		got := unwrap(t, tt.log)
		if got[tt.source] != output {
			t.Errorf("%s: got %.300q", name, got)
		}
	}
}

func TestANumberOutgrowsItsPadding(t *testing.T) {
	if got := unwrap(t, "[ 9.5] BEGIN here\n[10.0] next\n"); got[""] != "BEGIN here\nnext\n" {
		t.Errorf("got %q", got)
	}
}

func TestOtherLinesStayAsTheyAre(t *testing.T) {
	const others = "2026/03/02 10:00:00 seed: 4\n" + `{"msg":"key: value"}` + "\ndb-1  | ready\n    key: value\nIssue/#011\n"
	if got := unwrap(t, others+output+others); got[""] != others+output+others {
		t.Errorf("beside clean output, got %q", got)
	}
	if got := unwrap(t, each("web-1  | §", output)+others); got["web-1"] != output || got[""] != others {
		t.Errorf("beside wrapped output, got %q", got)
	}
	if got := unwrap(t, "{\n  1000 12 ns/op\n"); got[""] != "  1000 12 ns/op\n" {
		t.Errorf("after a stray brace, got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	scan := func(log string) error { return Scan(strings.NewReader(log), format, func(Line) error { return nil }) }
	whole := gzipped(output)
	if err := scan(whole[:len(whole)-10]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a truncated file: %v", err)
	}
	if err := scan(strings.Repeat(gzipped(strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024)), 40)); !errors.Is(err, ErrExpands) {
		t.Errorf("a file that expands: %v", err)
	}
}

// FuzzScan checks that no line is invented, or holds a line ending.
func FuzzScan(f *testing.F) {
	f.Add(each("\x1b[36mdb-1  | \x1b[0m§\r", output))
	f.Add(each(`2026-03-02T10:00:00Z stderr F [{"a":{"name":"x"},"msg":¶}]`, output))
	f.Add("time,message\n1,\"BEGIN here\na\"\n")
	f.Add("[\n {\n  \"a\": \"BEGIN here\"\n }\n]\n")
	f.Fuzz(func(t *testing.T, log string) {
		lines := 0
		_ = Scan(strings.NewReader(log), format, func(line Line) error {
			if lines++; bytes.ContainsAny(line.Text, "\r\n") || line.Number < 1 {
				t.Fatalf("line %d is %q", line.Number, line.Text)
			}
			return nil
		})
		if lines > len(log) && !strings.HasPrefix(log, "\x1f\x8b") {
			t.Fatalf("%d lines from %d bytes", lines, len(log))
		}
	})
}
