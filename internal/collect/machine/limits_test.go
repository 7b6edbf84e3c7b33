package machine

import (
	"math"
	"testing"
	"testing/fstest"
)

const (
	version2Mount = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	version1Mount = "41 36 0:33 /docker/a /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n" +
		"42 36 0:34 /docker/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
)

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  Limits
	}{
		"not Linux": {nil, Limits{FreeMemory: math.Inf(1)}},
		"no limits": {map[string]string{
			"proc/meminfo": "MemTotal: 9 kB\nMemAvailable:    8 kB\n", "proc/self/cgroup": "0::/", "proc/self/mountinfo": version2Mount,
			"sys/fs/cgroup/memory.max": "max", "sys/fs/cgroup/cpu.max": "800000 100000",
		}, Limits{FreeMemory: 8192}},
		"a parent's limit, less what is used and cannot be given up": {map[string]string{
			"proc/meminfo": "MemAvailable: 8 kB", "proc/self/cgroup": "0::/pod/app\n", "proc/self/mountinfo": version2Mount,
			"sys/fs/cgroup/pod/memory.max": "1000", "sys/fs/cgroup/pod/memory.current": "700",
			"sys/fs/cgroup/pod/memory.stat": "active_file 50\ninactive_file 300\n", "sys/fs/cgroup/pod/cpu.max": "150000 100000",
			"sys/fs/cgroup/pod/app/memory.max": "900", "sys/fs/cgroup/pod/app/cpu.max": "max 100000",
		}, Limits{FreeMemory: 600, CPUQuota: 1.5}},
		"a soft limit that is passed": {map[string]string{
			"proc/self/cgroup": "0::/", "proc/self/mountinfo": version2Mount, "sys/fs/cgroup/memory.high": "500", "sys/fs/cgroup/memory.current": "510",
		}, Limits{}},
		"version 1, nested in a container's branch": {map[string]string{
			"proc/self/cgroup": "4:memory:/docker/a/job\n3:cpu,cpuacct:/docker/a\n2:cpuset:/docker/a/other\n0::/\n", "proc/self/mountinfo": version1Mount,
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712", "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "400",
			"sys/fs/cgroup/memory/job/memory.usage_in_bytes": "150", "sys/fs/cgroup/memory/job/memory.stat": "inactive_file 1\ntotal_inactive_file 50\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
			"sys/fs/cgroup/memory/other/memory.limit_in_bytes": "1", // the name of whet's cpuset, not of its memory cgroup
		}, Limits{FreeMemory: 300, CPUQuota: 0.5}},
	} {
		if got := (system{files: filesOf(c.files), cores: 4}).limits(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
