// Package browsertest drives whet web in headless Chromium and Firefox, on
// recordings that it makes with whet. It is a module of its own so that whet does
// not depend on chromedp. Set CHROMIUM and FIREFOX if the browsers are not called
// chromium and firefox-esr on the PATH. The check of accessibility needs "npm ci" in ../ui.
package browsertest

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	repository = "../../.."
	shop       = "testdata/shop"
)

// TestMain builds whet, and passes its place and a store through the environment.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "whet-browsertest")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("WHET_HOME", filepath.Join(dir, "home"))
	if os.Getenv("WHET") == "" {
		os.Setenv("WHET", filepath.Join(dir, "whet.exe"))
		if out, err := exec.Command("go", "build", "-C", repository, "-o", os.Getenv("WHET"), "./cmd/whet").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, out)
		}
	}
	m.Run()
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv("WHET"), args...)
	cmd.Dir = shop
	return cmd
}

// whet runs a command in the shop's module, and returns its standard output.
func whet(t testing.TB, args ...string) string {
	t.Helper()
	return whetIn(t, shop, 0, args...)
}

// whetIn runs a command that should end with a status.
func whetIn(t testing.TB, dir string, status int, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("whet %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// serve starts whet web, and returns its address and its process's id.
func serve(t testing.TB, args ...string) (url string, pid int) {
	t.Helper()
	cmd := command(append([]string{"web", "--no-open", "--json"}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var served struct{ URL, Error string }
	if err := json.NewDecoder(out).Decode(&served); err != nil || served.URL == "" {
		t.Fatalf("whet web %v: %v %s", args, err, served.Error)
	}
	return served.URL, cmd.Process.Pid
}
