package store

import (
	"context"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/proc"
)

// Format is the version of the stored-run layout that this whet writes. Adding
// a file or a manifest field does not change it; docs/reference.md has the rules.
const Format = 1

const manifestName = "manifest.json"

// A Manifest says how a run was made. What is particular to one command goes
// in files of its own.
type Manifest struct {
	Format    int               `json:"format"`
	Name      string            `json:"name,omitempty"` // from --save
	Command   string            `json:"command"`        // "run", "bench" and so on
	Target    string            `json:"target"`         // as a person would name it
	Dir       string            `json:"dir"`            // whet's working directory
	Created   time.Time         `json:"created"`
	Toolchain string            `json:"toolchain,omitempty"` // as in "go1.26.8"
	Flags     []string          `json:"flags,omitempty"`     // build flags
	Machine   Machine           `json:"machine"`
	Revision  string            `json:"revision,omitempty"` // git commit, with "-dirty" if tracked files differed
	Warnings  []finding.Warning `json:"warnings,omitempty"`

	// GOFLAGS is that of the builds. It is not stored, but tells which -X values to mask.
	GOFLAGS string `json:"-"`
	// Masks holds the places of masked values, by the executable's name in the run.
	Masks map[string][]Mask `json:"masks,omitempty"`

	// Sources holds the sampled source files, by their names in the recording.
	Sources map[string]Source `json:"sources,omitempty"`
}

// A Source is a copy of a source file as it was when the run was made.
type Source struct {
	Path string `json:"path"` // where the file was
	Copy string `json:"copy"` // relative to the run's directory
}

// Machine describes the computer that made a run.
type Machine struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
}

// ThisMachine describes this computer. The CPU's name is known on Linux only.
func ThisMachine() Machine {
	m := Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			m.CPU = strings.TrimSpace(value)
			break
		}
	}
	return m
}

// revision returns "" outside a git checkout. It avoids "git describe --dirty",
// which rewrites the index.
func revision(ctx context.Context, dir string) string {
	out, err := proc.Command{Path: "git", Dir: dir,
		Args: []string{"--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"}}.Output(ctx)
	if err != nil {
		return ""
	}
	var commit, dirty string
	for line := range strings.Lines(string(out)) {
		if id, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			commit = strings.TrimSpace(id)
		} else if line[0] != '#' {
			dirty = "-dirty"
		}
	}
	if commit == "(initial)" {
		return ""
	}
	return commit + dirty
}
