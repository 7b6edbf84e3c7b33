// Package machine reads the settings that make a computer's speed vary, and
// the limits that it sets on a process. It only reads: each remedy is returned as a
// command for the user to run.
package machine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/whet/whet/internal/proc"
)

// A Status says how a setting bears on measuring.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Noisy   Status = "noisy"
	Broken  Status = "broken"
	Unknown Status = "unknown"
)

// A Check is one setting, with its remedy if it needs one.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Advice  string `json:"advice,omitempty"`
	Command string `json:"command,omitempty"`
}

// A system is where the facts come from. One that is missing reads as "".
type system struct {
	files fs.FS                       // Linux's /proc and /sys
	ask   func(args ...string) string // the output of a macOS command
	cores int
}

// Inspect checks this machine. It knows Linux, and a little of macOS.
func Inspect(ctx context.Context) []Check {
	return system{files: os.DirFS("/"), cores: runtime.NumCPU(), ask: func(args ...string) string {
		if runtime.GOOS != "darwin" {
			return ""
		}
		out, _ := proc.Command{Path: args[0], Args: args[1:]}.Output(ctx)
		return strings.TrimSpace(string(out))
	}}.inspect()
}

func (s system) inspect() []Check {
	var checks []Check
	for _, c := range []struct {
		name string
		run  func() Check
	}{
		{"governor", s.governor}, {"turbo", s.turbo}, {"load", s.load},
		{"virtualisation", s.virtualisation}, {"CPU quota", s.quota}, {"battery", s.battery},
	} {
		check := c.run()
		if check.Name = c.name; check.Status == "" {
			check.Status, check.Detail = Unknown, "this system does not say"
		}
		checks = append(checks, check)
	}
	return checks
}

func ok(format string, args ...any) Check {
	return Check{Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func (s system) read(name string) string {
	data, _ := fs.ReadFile(s.files, name)
	return strings.TrimSpace(string(data))
}

func (s system) glob(pattern string) []string {
	names, _ := fs.Glob(s.files, pattern) // it fails only for a bad pattern
	return names
}
