package machine

import (
	"fmt"
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	for name, c := range map[string]struct {
		facts map[string]string // files, and the output of commands
		want  []string
	}{
		"nothing known": {nil, []string{"governor unknown", "turbo unknown", "load unknown", "virtualisation unknown", "CPU quota unknown", "battery unknown"}},
		"laptop": {map[string]string{
			cpuDir + "cpu0/cpufreq/scaling_governor": "performance", cpuDir + "cpu1/cpufreq/scaling_governor": "powersave\n",
			cpuDir + "intel_pstate/no_turbo": "0", "proc/loadavg": "3.10 1 1 1/2 3", "proc/cpuinfo": "flags : fpu",
			"sys/class/power_supply/BAT0/type": "Battery", "sys/class/power_supply/BAT0/status": "Discharging",
		}, []string{"governor noisy powersave", "echo 1 | sudo tee /" + cpuDir + "intel_pstate/no_turbo", "load noisy 3.10", "virtualisation ok", "battery noisy"}},
		"tuned desktop with a mouse": {map[string]string{
			cpuDir + "cpu0/cpufreq/scaling_governor": "performance", cpuDir + "cpufreq/boost": "0", "proc/loadavg": "0.1", "proc/cpuinfo": "flags : fpu",
			"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000", "sys/class/power_supply/m/type": "Battery",
			"sys/class/power_supply/m/scope": "Device", "sys/class/power_supply/m/status": "Discharging",
		}, []string{"governor ok", "turbo ok", "load ok", "CPU quota ok", "battery ok none"}},
		"container": {map[string]string{
			"proc/cpuinfo": "flags : fpu hypervisor", "proc/stat": "cpu  80 0 10 500 0 0 0 10 0 0",
			"proc/self/mountinfo": version2Mount,
			"proc/self/cgroup":    "0::/pod/app\n", "sys/fs/cgroup/pod/cpu.max": "150000 100000", "sys/fs/cgroup/pod/app/cpu.max": "max 100000",
		}, []string{"virtualisation noisy a virtual machine that has lost 10.0%", "CPU quota noisy 1.5 of 4"}},
		"macOS": {map[string]string{
			"sysctl -n vm.loadavg": "{ 0.40 1.00 1.00 }", "sysctl -n kern.hv_vmm_present": "0", "pmset -g batt": "Now drawing from 'Battery Power'",
		}, []string{"load ok 0.40", "virtualisation ok", "battery noisy"}},
	} {
		got := fmt.Sprint(system{filesOf(c.facts), func(args ...string) string { return c.facts[strings.Join(args, " ")] }, 4}.inspect())
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in %s", name, want, got)
			}
		}
	}
}
