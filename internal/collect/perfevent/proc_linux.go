//go:build amd64 || arm64

package perfevent

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// deletedSuffix follows the name of a file that has been removed or replaced,
// as a server's executable is by the next deployment.
const deletedSuffix = " (deleted)"

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// threadsOf returns nothing for a process that has ended.
func threadsOf(pid int) (tids []int) {
	entries, _ := os.ReadDir(procPath(pid, "task"))
	for _, entry := range entries {
		if tid, err := strconv.Atoi(entry.Name()); err == nil {
			tids = append(tids, tid)
		}
	}
	return tids
}

// childrenOf leaves out whet, which may have been started by the process.
func childrenOf(pid int) (children []int) {
	for _, tid := range threadsOf(pid) {
		list, _ := os.ReadFile(procPath(pid, fmt.Sprintf("task/%d/children", tid))) // the thread may have ended
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil && child != os.Getpid() {
				children = append(children, child)
			}
		}
	}
	return children
}

// onlineCores reads a list such as "0-3,8". A process may run on cores that whet may not.
func onlineCores() (cores []int, err error) {
	list, err := os.ReadFile("/sys/devices/system/cpu/online")
	if err != nil {
		return nil, fmt.Errorf("cannot list the cores: %w", err)
	}
	for span := range strings.SplitSeq(strings.TrimSpace(string(list)), ",") {
		var first, last int
		_, _ = fmt.Sscanf(span, "%d-%d", &first, &last) // a single core has no last
		for core := first; core <= max(first, last); core++ {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

type listedMapping struct {
	Mapping
	inode uint64
}

// mappingsOf returns the mappings that hold code.
func mappingsOf(pid int) (mappings []listedMapping, err error) {
	list, err := os.ReadFile(procPath(pid, "maps"))
	for line := range strings.Lines(string(list)) {
		var m listedMapping
		var permissions, device string
		_, err := fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.Start, &m.Limit, &permissions, &m.Offset, &device, &m.inode)
		if err != nil || !strings.Contains(permissions, "x") {
			continue
		}
		if i := strings.IndexAny(line, "/["); i >= 0 {
			m.Path = strings.TrimSuffix(line[i:], "\n")
		}
		mappings = append(mappings, m)
	}
	return mappings, err
}

// files holds the mapped files open, so that they can be read after they are deleted.
type files map[fileKey]*os.File

type fileKey struct {
	path  string
	inode uint64
}

// open returns the very file that a process has mapped, or nil.
func (f files) open(pid int, path string, inode uint64) *os.File {
	key := fileKey{path, inode}
	if f[key] != nil || inode == 0 {
		return f[key]
	}
	// The first name reaches a deleted executable, the second a container's
	// files, and the third those of a process that has ended.
	for _, name := range []string{procPath(pid, "exe"), procPath(pid, "root"+path), path} {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		// A union file system may give a file one inode here and another in the mapping.
		link, _ := os.Readlink(name)
		if info.Sys().(*syscall.Stat_t).Ino != inode && link != path {
			continue
		}
		if file, err := os.Open(name); err == nil {
			f[key] = file
			break
		}
	}
	return f[key]
}

func (f files) close() {
	for _, file := range f {
		_ = file.Close()
	}
}
