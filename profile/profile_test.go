package profile_test

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/profile"
)

func Example() {
	defer profile.Start(profile.MemProfile, profile.ProfilePath(".")).Stop()
}

// With FromEnv the call costs nothing until someone sets WHET_PROFILE.
func ExampleFromEnv() {
	defer profile.Start(profile.FromEnv).Stop()
}

func read(t *testing.T, dir, name string) *stacks.Profile {
	t.Helper()
	p, err := stacks.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// costOf sums the default values of the samples that pass through a function.
func costOf(p *stacks.Profile, function string) int64 {
	return p.Keep(func(s stacks.Sample) bool {
		return slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return strings.HasSuffix(p.Frame(id).Function, function) })
	}).Total(p.DefaultIndex())
}

func captureLog(t *testing.T) *bytes.Buffer {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &logged
}

func TestModes(t *testing.T) {
	for _, test := range []struct {
		option           func(*profile.Profile)
		file, sampleType string
	}{
		{profile.CPUProfile, "cpu.pprof", "cpu"},
		{profile.MemProfile, "mem.pprof", "inuse_space"},
		{profile.MemProfileHeap, "mem.pprof", "inuse_space"},
		{profile.MemProfileAllocs, "mem.pprof", "alloc_space"},
		{profile.MutexProfile, "mutex.pprof", "delay"},
		{profile.BlockProfile, "block.pprof", "delay"},
		{profile.ThreadcreationProfile, "threadcreation.pprof", "threadcreate"},
		{profile.GoroutineProfile, "goroutine.pprof", "goroutine"},
		{profile.ClockProfile, "clock.pprof", "time"},
	} {
		dir, logged := filepath.Join(t.TempDir(), "new"), captureLog(t)
		session := profile.Start(profile.TraceProfile, test.option, profile.ProfilePath(dir), profile.Quiet)
		session.Stop()
		session.Stop()
		p := read(t, dir, test.file)
		files, _ := os.ReadDir(dir)
		if got := p.Types[p.DefaultIndex()].Name; got != test.sampleType || len(files) != 1 || logged.Len() > 0 {
			t.Errorf("%s: got %s in %d files, and logged %q", test.file, got, len(files), logged)
		}
	}
}

var kept *[64]byte

//go:noinline
func allocate() { kept = new([64]byte) }

func TestExactAllocations(t *testing.T) {
	dir, before := t.TempDir(), runtime.MemProfileRate
	session := profile.Start(profile.MemProfileRate(1), profile.MemProfileAllocs, profile.ProfilePath(dir), profile.Quiet)
	for range 100 {
		allocate()
	}
	session.Stop()
	if got := costOf(read(t, dir, "mem.pprof"), ".allocate"); got < 99*64 || runtime.MemProfileRate != before {
		t.Errorf("recorded %d bytes of 6400, and left the rate at %d", got, runtime.MemProfileRate)
	}
}

func TestClockSeesWaiting(t *testing.T) {
	// However busy the machine, some attempt is long enough for a sample.
	for nap := 50 * time.Millisecond; nap < time.Minute; nap *= 2 {
		dir := t.TempDir()
		session := profile.Start(profile.ClockProfile, profile.ProfilePath(dir), profile.Quiet)
		time.Sleep(nap)
		session.Stop()
		p := read(t, dir, "clock.pprof")
		if got := time.Duration(costOf(p, ".TestClockSeesWaiting")); got > 0 {
			if got > p.Duration || costOf(p, ".run") > 0 {
				t.Errorf("one goroutine took %v of %v, and the sampler %d ns", got, p.Duration, costOf(p, ".run"))
			}
			return
		}
	}
	t.Error("a sleeping goroutine was never sampled")
}

func TestFromEnv(t *testing.T) {
	for setting, want := range map[string]string{"": "", "Trace, goroutine": "goroutine.pprof trace.out", "cpu,fast": ""} {
		dir, logged := filepath.Join(t.TempDir(), "new"), captureLog(t)
		t.Setenv("WHET_PROFILE", setting)
		t.Setenv("WHET_PROFILE_PATH", dir)
		profile.Start(profile.FromEnv, profile.Quiet).Stop()
		var got []string
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			got = append(got, file.Name())
		}
		if strings.Join(got, " ") != want || strings.Contains(logged.String(), `"fast"`) != (setting == "cpu,fast") {
			t.Errorf("WHET_PROFILE=%s: wrote %v and logged %q", setting, got, logged)
		}
	}
}

func TestSecondSessionSparesTheFirst(t *testing.T) {
	dir, logged := t.TempDir(), captureLog(t)
	profile.Start(profile.ProfilePath(dir), profile.Quiet).Stop()
	defer profile.Start(profile.ProfilePath(t.TempDir()), profile.Quiet).Stop()
	profile.Start(profile.ProfilePath(dir), profile.Quiet).Stop()
	if read(t, dir, "cpu.pprof"); !strings.Contains(logged.String(), "cannot start cpu profiling") {
		t.Errorf("logged %q", logged)
	}
}

func TestSignals(t *testing.T) {
	if dir := os.Getenv("PROFILE_TEST_DIR"); dir != "" {
		profile.Start(profile.ProfilePath(dir), profile.FlushOn(syscall.SIGHUP))
		time.Sleep(time.Minute)
		return
	}
	if runtime.GOOS == "windows" {
		t.Skip("signals cannot be sent")
	}
	for last, want := range map[os.Signal]string{os.Interrupt: "exit status 0", syscall.SIGTERM: "signal: terminated"} {
		dir := t.TempDir()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSignals$")
		child.Env = append(os.Environ(), "PROFILE_TEST_DIR="+dir)
		stderr, _ := child.StderrPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		pending := []os.Signal{syscall.SIGHUP, last}
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.Contains(lines.Text(), "enabled") {
				_ = child.Process.Signal(pending[0])
				pending = pending[1:]
			}
		}
		if _ = child.Wait(); child.ProcessState.String() != want {
			t.Errorf("after %v: %v, want %s", last, child.ProcessState, want)
		}
		read(t, dir, "cpu.pprof")
		read(t, dir, "cpu.2.pprof")
	}
}

func TestHandler(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/private/", profile.Handler())
	for path, want := range map[string]string{
		"profile?seconds=0.01": "200 samples, cpu",
		"clock?seconds=0.01":   "200 samples, time",
		"heap?gc=1":            "200 alloc_objects",
		"goroutine?debug=2":    "200 goroutine",
		"trace?seconds=0.01":   "200 go 1.",
		"":                     "200 profile?seconds=30",
		"profile?seconds=NaN":  "400 seconds must be",
		"profile?seconds=9999": "400 seconds must be",
		"heap?seconds=5":       "400 the heap profile takes no seconds",
		"absent":               "404 there is no",
	} {
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/private/"+path, nil))
		body := response.Body.String()
		if p, err := stacks.Read(response.Body); err == nil {
			body = p.TypeNames()
		}
		if got := fmt.Sprint(response.Code, " ", body); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %.60q, want %q", path, got, want)
		}
	}
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, "/debug/pprof/", nil)); pattern != "" {
		t.Errorf("the default mux serves %s", pattern)
	}
}
