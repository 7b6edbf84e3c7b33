package gclog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func line(number int, seconds float64) string {
	return fmt.Sprintf("gc %d @%.3fs 3%%: 0.020+5.0+0.030 ms clock, 0.080+1.5/4.0/2.5+0.12 ms cpu, "+
		"20->22->11 MB, 24 MB goal, 1 MB stacks, 2 MB globals, 4 P", number, seconds)
}

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// shape lists each process's source and cycle numbers.
func shape(log *Log) string {
	var processes []string
	for _, p := range log.Processes {
		s := p.Source
		for _, c := range p.Cycles {
			s += fmt.Sprint(" ", c.Number)
		}
		processes = append(processes, strings.TrimSpace(s))
	}
	return strings.Join(processes, "; ")
}

func TestEveryFormOfALineGivesTheSameCycle(t *testing.T) {
	const µs = time.Microsecond
	want := Cycle{
		Number: 7, Start: 1500 * time.Millisecond, Pauses: [2]time.Duration{20 * µs, 30 * µs}, Mark: 5000 * µs,
		PauseCPU: 200 * µs, AssistCPU: 1500 * µs, BackgroundCPU: 4000 * µs, IdleCPU: 2500 * µs,
		HeapStart: 20 << 20, HeapEnd: 22 << 20, Live: 11 << 20, Goal: 24 << 20, Stacks: 1 << 20, Globals: 2 << 20, Procs: 4,
	}
	plain := line(7, 1.5)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain + "\r\n")
	for name, text := range map[string]string{
		"plain":           plain,
		"CRLF":            plain + "\r\n",
		"web page":        strings.ReplaceAll(plain, " ", "\u00a0"),
		"PowerShell":      utf16,
		"journald":        "Mar 03 10:00:01 box api[812]: " + plain,
		"kubectl":         "[pod/api-5d9/app] 2026-03-03T10:00:01.000000001Z " + plain,
		"CRI":             "2026-03-03T10:00:01.000000001Z stderr F " + plain,
		"Compose":         "\x1b[36mapi-1  |\x1b[0m " + plain,
		"Docker JSON":     `{"log":"` + strings.ReplaceAll(plain, ">", `\u003e`) + `\n","stream":"stderr"}`,
		"unfinished line": "loading..." + plain,
		"leak check":      strings.Replace(plain, "%:", "% (checking for goroutine leaks):", 1),
		"among others":    "start\nGC forced\n" + plain + "\nscan: class 3\nscvg: 0 MB released\ngc is fine\n",
		"after long line": strings.Repeat("x", 3<<20) + "\n" + plain,
	} {
		log := read(t, text)
		if got := log.Processes[0].Cycles; !slices.Equal(got, []Cycle{want}) || log.Unread != 0 {
			t.Errorf("%s: got %+v with %d unread", name, got, log.Unread)
		}
	}

	want.Stacks, want.Globals, want.Forced = 0, 0, true
	for version, text := range map[string]string{
		"1.17": "gc 7 @1.500s 3%: 0.020+5.0+0.030 ms clock, 0.080+1.5/4.0/2.5+0.12 ms cpu, 20->22->11 MB, 24 MB goal, 4 P (forced)",
		"1.5":  "gc 7 @1.500s 3%: 0.020+1.0+0.5+3.5+0.030 ms clock, 0.080+1.0+0+1.5/3.0/2.5+0.12 ms cpu, 20->22->11 MB, 24 MB goal, 4 P (forced)",
	} {
		if got := read(t, text).Processes[0].Cycles[0]; got != want {
			t.Errorf("Go %s: got %+v", version, got)
		}
	}
}

func TestProcessesAreToldApart(t *testing.T) {
	for want, lines := range map[string][]string{
		"1 2 3; 1 2":                 {line(1, 1), line(2, 2), line(3, 3), line(1, 0.5), line(2, 4)},
		"1 2 9":                      {line(1, 1), line(2, 2), line(9, 9)},
		"40 41; 1 2":                 {line(40, 9), line(1, 1), line(41, 10), line(2, 2)},
		"1 2; 5":                     {line(1, 1), line(2, 9), line(5, 0.5)},
		"pod/a/c 1 2; pod/b/c 7 8":   {"[pod/a/c] " + line(1, 1), "[pod/b/c] " + line(7, 3), "[pod/a/c] " + line(2, 4), "[pod/b/c] " + line(8, 5)},
		"web-1 1 2; web-2 2 3":       {"web-1  | " + line(1, 1), "web-1  | " + line(2, 2), "web-2  | " + line(2, 2), "web-2  | " + line(3, 3)},
		"box api[8] 1; box api[9] 5": {"Mar 03 10:00:01 box api[8]: " + line(1, 1), "Mar 03 10:00:02 box api[9]: " + line(5, 2)},
		"a app 1 2; b app 1 2":       {"a app " + line(1, 1), "b app " + line(1, 1), "b app " + line(2, 2), "a app " + line(2, 2)},

		// The program's own unfinished output names nothing.
		"1 2 3 4": {"reading a.txt " + line(1, 1), line(2, 2), "reading b.txt " + line(3, 3), "done " + line(4, 4)},
		"w 1 2 3": {"w | " + line(1, 1), "w | reading " + line(2, 2), "w | " + line(3, 3)},

		// Newest first, shuffled and repeated.
		"5 6 7":      {line(7, 3), line(6, 2), line(5, 1)},
		"5 7 9":      {line(9, 3), line(7, 2), line(5, 1)},
		"7 8 9; 1 2": {line(2, 2), line(1, 1), line(9, 9), line(8, 8), line(7, 7)},
		"4 5 6 7":    {line(4, 1), line(6, 3), line(5, 2), line(7, 4)},
		"2 3 4":      {line(2, 1), line(2, 1), line(3, 2), line(2, 1), line(3, 2), line(4, 3)},
	} {
		if got := shape(read(t, strings.Join(lines, "\n"))); got != want {
			t.Errorf("got processes %q, want %q", got, want)
		}
	}
}

func TestReplicasWithNoNamesAreToldApartByTheirHeaps(t *testing.T) {
	var text string
	for n := 1; n <= 4; n++ {
		large := strings.Replace(line(n, float64(n)), "20->22->11 MB, 24 MB", "200->220->110 MB, 220 MB", 1)
		text += large + "\n" + line(n, float64(n)) + "\n"
	}
	log := read(t, text)
	for _, p := range log.Processes {
		if len(p.Cycles) != 4 || slices.ContainsFunc(p.Cycles, func(c Cycle) bool { return c.Live != p.Cycles[0].Live }) {
			t.Errorf("a process has the cycles %+v", p.Cycles)
		}
	}
}

func TestDamagedLinesAreCountedOnce(t *testing.T) {
	log := read(t, strings.Join([]string{
		line(1, 1),
		strings.Replace(line(2, 2), " ms cpu", "request served\n ms cpu", 1),
		line(3, 3)[30:],
		strings.Replace(line(4, 4), "5.0", "5.0.1", 1),
		line(5, 5),
		line(6, 6)[:70],
	}, "\n"))
	if got := shape(log); got != "1 5" || log.Unread != 4 || log.FirstUnread != 2 {
		t.Errorf("got cycles %q and %d unread from line %d; want 1 5, and 4 from line 2", got, log.Unread, log.FirstUnread)
	}
}

func TestNoGoalWhenGOGCIsOff(t *testing.T) {
	text := strings.Replace(line(1, 1), "24 MB goal", "8532210231531 MB goal", 1)
	if goal := read(t, text).Processes[0].Cycles[0].Goal; goal != 0 {
		t.Errorf("goal = %d", goal)
	}
}

func TestNothingReadableIsAnError(t *testing.T) {
	if _, err := Read(strings.NewReader("hello\n")); !errors.Is(err, ErrNotLog) {
		t.Errorf("other text: %v", err)
	}
	_, err := Read(strings.NewReader("hi\ngc1(1): 1+0+95+0 us, 0 -> 0 MB, 21 (21-0) objects\n"))
	if err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("Go 1.4 log: %v", err)
	}
}
