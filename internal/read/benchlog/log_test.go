package benchlog

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	head   = "goos: linux\npkg: example/été\n"
	first  = "BenchmarkA-8   \t    1000\t        12.5 ns/op\t  3 B/op\n"
	second = "BenchmarkA-8   \t    1000\t        13.5 ns/op\t  4 B/op\n"
	clean  = head + first + second + "PASS\n"
	want   = "[{goos linux} {pkg example/été}] BenchmarkA-8 [{ns/op [12.5 13.5]} {B/op [3 4]}]\n"
)

func read(t *testing.T, text string) (log *Log, summary string) {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range log.Series {
		summary += fmt.Sprintln(s.Config, s.Name, s.Metrics)
	}
	return log, summary
}

func utf16(order unicode.Endianness, text string) string {
	text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return text
}

// events cuts text into go test -json events of a few bytes, between which
// another package speaks.
func events(text string) (out string) {
	for runes := []rune(text); len(runes) > 0; runes = runes[min(7, len(runes)):] {
		event, _ := json.Marshal(map[string]string{"Action": "output", "Package": "a", "Output": string(runes[:min(7, len(runes))])})
		out += string(event) + "\n" + `{"Action":"output","Package":"b","Output":"pkg: b\n"}` + "\n"
	}
	return out
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	interrupted := func(with string) string { return head + strings.Replace(first, "\t", "\t"+with, 1) + second }
	for name, text := range map[string]string{
		"clean":                     clean,
		"CRLF":                      crlf,
		"BOM":                       "\uFEFF" + clean,
		"joined, each with a BOM":   "\uFEFF" + head + first + "\uFEFF" + head + second,
		"PowerShell":                utf16(unicode.LittleEndian, crlf),
		"big-endian":                utf16(unicode.BigEndian, clean),
		"JSON":                      events(clean),
		"JSON from PowerShell":      utf16(unicode.LittleEndian, events(clean)),
		"verbose":                   head + "BenchmarkA\n    a_test.go:9: 3 items\n" + first + second,
		"log before the numbers":    interrupted("2024/01/02 opening 3 files\nlevel: debug\n4 5 apples\n"),
		"log with no newline":       interrupted("ready..."),
		"log before the name":       head + "ready..." + first + second,
		"long line":                 head + strings.Repeat("x", 1<<20) + "\n" + first + second,
		"CI timestamps":             "2024-05-06T07:08:09.1234567Z " + strings.ReplaceAll(clean, "\n", "\n2024-05-06T07:08:09.1234567Z "),
		"indented, spaces for tabs": head + "  " + strings.ReplaceAll(first+second, "\t", " "),
		"chatter":                   "go: downloading x v1\nBenchmarking now\n# " + first + clean,
		"program's log":             head + first + "2026/01/02 10:00:00 seed: 4\n" + `{"msg":"panic: recovered"}` + "\nFAIL to connect, retrying\n" + second,
		"job called Benchmarks":     "Benchmarks\tRun\t2026-03-02T10:00:00Z " + strings.ReplaceAll(clean, "\n", "\nBenchmarks\tRun\t2026-03-02T10:00:01Z "),
		"log before the heading":    "opening database " + clean,
		"all indented":              "    " + strings.ReplaceAll(clean, "\n", "\n    "),
		"commented out":             "# goos: plan9\n# " + first + clean,
		"gotestsum":                 clean + "\n=== Failed\n=== FAIL: été BenchmarkA (unknown)\n" + first + second + "\nDONE 1 tests\n",
		"no final newline":          head + first + strings.TrimSpace(second),
	} {
		if log, got := read(t, text); got != want || log.Skipped > 0 || log.Failed != nil {
			t.Errorf("%s: got %s skipped %v, failed %v", name, got, log.Unread, log.Failed)
		}
	}
}

func TestRowsAloneBehindAPrefix(t *testing.T) {
	log, got := read(t, "#12 1.0 "+first+"#12 11.25 "+second)
	if !strings.HasSuffix(want, strings.TrimPrefix(got, "[]")) || len(log.Series) != 1 || log.Skipped > 0 {
		t.Errorf("got %s skipped %v", got, log.Unread)
	}
}

func TestContainersAreKeptApart(t *testing.T) {
	var text string
	for line := range strings.Lines(clean) {
		text += "one-1  | " + line + "two-1  | " + strings.ReplaceAll(line, "été", "other")
	}
	if _, got := read(t, text); got != want+strings.ReplaceAll(want, "été", "other") {
		t.Errorf("got %s", got)
	}
}

func TestRowsThatOnlyGotestsumsSummaryShows(t *testing.T) {
	run := "=== Failed\n=== FAIL: a BenchmarkA (unknown)\n" + first + "=== FAIL: b BenchmarkA (unknown)\n" + second + "DONE 2 tests\n"
	const want = "[{pkg a}] BenchmarkA-8 [{ns/op [12.5 12.5]} {B/op [3 3]}]\n[{pkg b}] BenchmarkA-8 [{ns/op [13.5 13.5]} {B/op [4 4]}]\n"
	if log, got := read(t, run+run); got != want || log.Failed != nil {
		t.Errorf("got %s failed %v", got, log.Failed)
	}
}

func TestFailuresAreSeen(t *testing.T) {
	for _, text := range []string{
		clean + "FAIL\tother [build failed]\n",
		clean + "FAIL    other [setup failed]\n",
		clean + "FAIL    other   0.01s\n",
		clean + "FAIL\n",
		clean + "=== Errors\n",
		clean + "=== FAIL: other TestB (0.00s)\n",
		"[10:00:00] FAIL\tother [build failed]\n" + strings.Repeat("[10:00:01] waiting\n", 20_000) + "[10:00:02] " + first,
	} {
		if log, _ := read(t, text); log.Failed == nil {
			t.Errorf("no failure in %.200q", text)
		}
	}
}

func TestRowsBeforeAPanicAreKept(t *testing.T) {
	log, got := read(t, head+first+"BenchmarkB-8 \tpanic: boom\n\ngoroutine 7 [running]:\nexit status 2\n"+second)
	if got != want || log.Failed == nil || *log.Failed != (Line{4, "panic: boom"}) || log.Skipped > 0 {
		t.Errorf("got %s failed %v, skipped %v", got, log.Failed, log.Unread)
	}
}

func TestDoubtfulRowsAreCountedAndNotGuessed(t *testing.T) {
	for _, row := range []string{
		"BenchmarkA-8 1000 12,5 ns/op", "BenchmarkA-8 1000 1 234 ns/op", "BenchmarkA-8 1000 12", "BenchmarkA-8 1000 12 ns/",
		"BenchmarkA-8 1000 NaN ns/op", "    a_test.go:9: was BenchmarkA-8 1000 12 ns/op",
	} {
		if log, got := read(t, clean+row); got != want || log.Skipped != 1 || log.Unread[0].Number != 6 {
			t.Errorf("%s: got %s skipped %v", row, got, log.Unread)
		}
	}
}

func TestOneNameInTwoPackages(t *testing.T) {
	log, got := read(t, clean+"pkg: other\nUnit ns/op assume=exact\n"+first)
	if len(log.Series) != 2 || !strings.HasPrefix(got, want) || log.Units.Get("sec/op", "assume").Value != "exact" {
		t.Errorf("got %s", got)
	}
}

func TestTooManyKeys(t *testing.T) {
	var text strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&text, "key%d: x\n", i)
	}
	if _, err := Read(strings.NewReader(text.String())); err == nil {
		t.Error("no error")
	}
}
