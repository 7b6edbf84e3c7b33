package machine

import (
	"fmt"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Limits are what a process started now may use. Linux's control groups
// (cgroups) set them for a container or a service, and elsewhere they are unknown.
type Limits struct {
	// FreeMemory is the bytes left in the machine or the fullest cgroup,
	// whichever is less. It is +Inf if unknown.
	FreeMemory float64
	// CPUQuota is in cores, and 0 unless it is less than the machine has.
	CPUQuota float64
}

// ReadLimits returns the limits that whet and its children are under.
func ReadLimits() Limits { return system{files: os.DirFS("/"), cores: runtime.NumCPU()}.limits() }

func (s system) limits() Limits { return Limits{FreeMemory: s.freeMemory(), CPUQuota: s.cpuQuota()} }

func (s system) cpuQuota() float64 {
	cores := float64(s.cores)
	for _, dir := range s.cgroups("cpu") {
		v2, v1 := s.read(dir+"/cpu.max"), s.read(dir+"/cpu.cfs_quota_us")+" "+s.read(dir+"/cpu.cfs_period_us")
		for _, text := range []string{v2, v1} {
			// No quota is written "max" in version 2, and -1 in version 1.
			var quota, period float64
			if _, err := fmt.Sscan(text, &quota, &period); err == nil && quota > 0 && period > 0 {
				cores = min(cores, quota/period)
			}
		}
	}
	if cores == float64(s.cores) {
		return 0
	}
	return cores
}

func (s system) freeMemory() float64 {
	free := math.Inf(1)
	if kibibytes, ok := s.figure("proc/meminfo", "MemAvailable:"); ok {
		free = kibibytes * 1024
	}
	for _, dir := range s.cgroups("memory") {
		for _, files := range []struct{ limit, usage, cache string }{
			{"memory.max", "memory.current", "inactive_file"},
			{"memory.high", "memory.current", "inactive_file"}, // past which a process is slowed
			{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
		} {
			limit, ok := s.figure(dir+"/"+files.limit, "")
			if !ok {
				continue
			}
			// Usage counts cached files, and the kernel gives up the idle ones when asked.
			usage, _ := s.figure(dir+"/"+files.usage, "")
			cache, _ := s.figure(dir+"/memory.stat", files.cache+" ")
			free = min(free, max(limit-max(usage-cache, 0), 0))
		}
	}
	return free
}

// figure returns the number that follows a prefix at the start of a file's line.
func (s system) figure(file, prefix string) (n float64, ok bool) {
	for line := range strings.Lines(s.read(file)) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			_, err := fmt.Sscan(rest, &n)
			return n, err == nil
		}
	}
	return 0, false
}

// cgroups returns the directories of whet's own cgroup for a controller and of
// all that can be seen above it, since the limits of each apply. Version 1 has a
// tree for each controller, version 2 has one for all, and a machine may mix them.
func (s system) cgroups(controller string) (dirs []string) {
	names := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	own := map[string]string{} // by the type of the tree's file system
	for line := range strings.Lines(s.read("proc/self/cgroup")) {
		// The fields are a number, the controllers and the cgroup.
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			own["cgroup2"] = fields[2]
		case names(fields[1]):
			own["cgroup"] = fields[2]
		}
	}
	for line := range strings.Lines(s.read("proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		mount, fileSystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(fileSystem) < 3 {
			continue
		}
		root, mountPoint, kind, options := mount[3], mount[4], fileSystem[0], fileSystem[2]
		group, member := own[kind]
		if !member || kind == "cgroup" && !names(options) {
			continue
		}
		// A container may be shown only its own branch, while its cgroup keeps the host's name.
		below, visible := strings.CutPrefix(group+"/", strings.TrimSuffix(root, "/")+"/")
		if !visible {
			continue
		}
		for dir := path.Clean("/" + below); ; dir = path.Dir(dir) {
			dirs = append(dirs, strings.TrimPrefix(path.Join(mountPoint, dir), "/"))
			if dir == "/" {
				break
			}
		}
	}
	return dirs
}
