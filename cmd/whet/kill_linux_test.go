package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestKilledWhetLeavesNothing kills whet while a tool, which its go command
// started, is at work.
func TestKilledWhetLeavesNothing(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			dir, home, temp := t.TempDir(), t.TempDir(), t.TempDir()
			for name, text := range map[string]string{
				"go.mod":  "module m\n\ngo 1.24\n",
				"main.go": "package main\n\nfunc main() {}\n",
				"hang":    "#!/bin/sh\necho $$ >> " + dir + "/pids\nexec sleep 300\n",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o777); err != nil {
					t.Fatal(err)
				}
			}
			whet := func(goflags string, args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), "whet", args...)
				cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "WHET_HOME="+home, "TMPDIR="+temp, "GOTMPDIR=", "GOFLAGS="+goflags)
				return cmd
			}
			cmd := whet("'-toolexec=sh "+dir+"/hang'", "run", ".")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var tool int
			eventually(t, "the build never started", func() bool {
				pids, _ := os.ReadFile(filepath.Join(dir, "pids"))
				_, err := fmt.Sscanf(string(pids), "%d\n", &tool)
				return err == nil
			})
			_, _ = cmd.Process.Signal(sig), cmd.Wait()
			eventually(t, "the tool outlived whet", func() bool {
				status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", tool))
				return err != nil || strings.Contains(string(status), "(zombie)")
			})
			if sig == syscall.SIGKILL {
				if out, err := whet("", "run", ".").CombinedOutput(); err != nil {
					t.Fatalf("the next whet failed: %v\n%s", err, out)
				}
			}
			for _, place := range []string{temp, filepath.Join(home, "drafts")} {
				if left, _ := os.ReadDir(place); len(left) > 0 {
					t.Errorf("left in %s: %v", place, left)
				}
			}
		})
	}
}

func eventually(t *testing.T, otherwise string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal(otherwise)
		}
	}
}
