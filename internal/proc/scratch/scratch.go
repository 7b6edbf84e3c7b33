// Package scratch makes temporary files and directories that a kill cannot
// leave behind for good. Each is named for the process that made it, and making
// one removes those beside it whose process has gone.
package scratch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/whet/whet/internal/proc"
)

// Name returns a fresh name, which [Sweep] removes once this process has gone.
func Name() string { return fmt.Sprintf("whet-%d-%s-%d", os.Getpid(), idSpace(), rand.Uint32()) }

// idSpace tells apart the machines and containers that share a directory, each
// of which numbers its processes for itself.
func idSpace() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	sum := sha256.Sum256([]byte(host + namespace))
	return fmt.Sprintf("%x", sum[:3])
}

// Dir makes a directory in parent, or in the system's temporary directory if
// that is empty. The caller removes it.
func Dir(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return "", err
	}
	Sweep(parent)
	dir := filepath.Join(parent, Name())
	return dir, os.Mkdir(dir, 0o700)
}

// abandonedAfter protects the files of a process that cannot be seen from here.
const abandonedAfter = 24 * time.Hour

// Sweep removes what dead processes left in dir.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	// The whole name must fit, so that nothing of the user's is taken for scratch.
	ownName, here := regexp.MustCompile(`^\.?whet-(\d{1,10})-([0-9a-f]{6})-\d{1,10}$`), idSpace()
	for _, entry := range entries {
		owner := ownName.FindStringSubmatch(entry.Name())
		if owner == nil {
			continue
		}
		pid, _ := strconv.Atoi(owner[1])
		space := owner[2]
		info, err := entry.Info()
		if err == nil && (space == here && !proc.Alive(pid) || space != here && time.Since(info.ModTime()) > abandonedAfter) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // it may be another user's
		}
	}
}
