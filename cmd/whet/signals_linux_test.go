package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/whet/whet/internal/proc"
)

func TestRunSurvivesSignals(t *testing.T) {
	for _, tt := range []struct {
		mode   string
		sig    syscall.Signal // 0 leaves it to --duration
		group  bool           // sent to whet and the program, as by a terminal
		status int
	}{
		{"default", syscall.SIGINT, true, 130},
		{"default", syscall.SIGTERM, false, 143},
		{"context", syscall.SIGINT, true, 0},
		{"context", syscall.SIGINT, false, 0},
		{"reraise", syscall.SIGTERM, true, 143},
		{"default", 0, false, 0},
	} {
		t.Run(fmt.Sprintf("%s/%d/group=%v", tt.mode, tt.sig, tt.group), func(t *testing.T) {
			t.Parallel()
			args := []string{"run", "--json", "./testdata/server", "--", tt.mode}
			if tt.sig == 0 {
				args = append([]string{"run", "--duration=3s"}, args[1:]...)
			}
			cmd := exec.CommandContext(t.Context(), "whet", args...)
			cmd.Env = append(cmd.Environ(), "WHET_HOME="+t.TempDir())
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			var report bytes.Buffer
			cmd.Stdout = &report
			pipe, err := cmd.StderrPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal("cannot start whet")
			}
			log, orphan := bufio.NewReader(pipe), 0
			for orphan == 0 {
				line, err := log.ReadString('\n')
				if err != nil && tt.sig == 0 && cmd.Wait() == nil {
					t.Skip("the machine is so busy that the server was stopped before it was ready")
				} else if err != nil {
					t.Fatal("the server never became ready")
				}
				_, _ = fmt.Sscanf(line, "ready %d", &orphan)
			}
			if tt.group {
				_ = syscall.Kill(-cmd.Process.Pid, tt.sig)
			} else {
				_ = cmd.Process.Signal(tt.sig)
			}
			rest, _ := io.ReadAll(log)
			_ = cmd.Wait()

			if got := cmd.ProcessState.ExitCode(); got != tt.status {
				t.Errorf("exit status %d, want %d\n%s", got, tt.status, rest)
			}
			if tt.mode == "context" && !bytes.Contains(rest, []byte("graceful")) {
				t.Errorf("the program did not shut down by itself:\n%s", rest)
			}
			if !strings.Contains(report.String(), `"function": "spin"`) {
				t.Errorf("the profile was lost:\n%s\n%s", &report, rest)
			}
			if proc.Alive(orphan) {
				t.Errorf("process %d was left behind", orphan)
				_ = syscall.Kill(orphan, syscall.SIGKILL)
			}
		})
	}
}
