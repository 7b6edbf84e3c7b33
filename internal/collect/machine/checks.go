package machine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const cpuDir = "sys/devices/system/cpu/"

func (s system) governor() Check {
	const files = cpuDir + "cpu*/cpufreq/scaling_governor"
	names := s.glob(files)
	for _, name := range names {
		if governor := s.read(name); governor != "performance" {
			return Check{
				Status: Noisy, Detail: governor + ", so the clock follows the load",
				Advice: "Hold the clock steady:", Command: "echo performance | sudo tee /" + files,
			}
		}
	}
	if len(names) == 0 {
		return Check{}
	}
	return ok("performance")
}

func (s system) turbo() Check {
	for _, file := range []struct{ name, off string }{{cpuDir + "intel_pstate/no_turbo", "1"}, {cpuDir + "cpufreq/boost", "0"}} {
		switch s.read(file.name) {
		case "":
		case file.off:
			return ok("off")
		default:
			return Check{
				Status: Noisy, Detail: "on, so the clock follows the temperature",
				Advice: "Turn turbo off:", Command: fmt.Sprintf("echo %s | sudo tee /%s", file.off, file.name),
			}
		}
	}
	return Check{}
}

func (s system) load() Check {
	const busyShare = 0.25 // of the cores
	var load float64
	if _, err := fmt.Sscan(cmp.Or(s.read("proc/loadavg"), strings.Trim(s.ask("sysctl", "-n", "vm.loadavg"), "{}")), &load); err != nil {
		return Check{}
	}
	c := ok("%.2f over the last minute, on %d cores", load, s.cores)
	if load > max(0.5, busyShare*float64(s.cores)) {
		c.Status, c.Advice, c.Command = Noisy, "Stop other work. This shows the busiest:", "ps -eo pcpu,pid,comm | sort -rn | head -5"
	}
	return c
}

func (s system) virtualisation() Check {
	info, answer := s.read("proc/cpuinfo"), s.ask("sysctl", "-n", "kern.hv_vmm_present")
	words, vendor := strings.Fields(info), s.read("sys/class/dmi/id/sys_vendor")
	// Only x86 has a flag for it.
	knownHost := !slices.Contains(words, "flags") &&
		slices.ContainsFunc([]string{"QEMU", "Amazon EC2", "Google", "VMware"}, func(host string) bool { return strings.HasPrefix(vendor, host) })
	switch {
	case slices.Contains(words, "hypervisor"), answer == "1", knownHost:
		return Check{
			Status: Noisy, Detail: "a virtual machine" + s.stolen(),
			Advice: "A virtual machine has neighbours that cannot be stopped. For the smallest changes, use a dedicated one.",
		}
	case info == "" && answer == "":
		return Check{}
	}
	return ok("no sign of a virtual machine")
}

// stolen describes the processor time that the host has withheld since boot.
func (s system) stolen() string {
	var user, nice, system, idle, io, irq, soft, steal float64
	_, err := fmt.Sscanf(s.read("proc/stat"), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &io, &irq, &soft, &steal)
	if err != nil || steal == 0 {
		return ""
	}
	return fmt.Sprintf(" that has lost %.1f%% of its working time to its host", 100*steal/(user+nice+system+irq+soft+steal))
}

func (s system) quota() Check {
	if s.read("proc/self/cgroup") == "" {
		return Check{}
	}
	limit := s.cpuQuota()
	if limit == 0 {
		return ok("none below the %d cores", s.cores)
	}
	return Check{
		Status: Noisy, Detail: fmt.Sprintf("%.3g of %d cores, past which programs are paused", limit, s.cores),
		Advice:  "Give the container whole cores in place of a quota, as in:",
		Command: fmt.Sprintf("docker run --cpuset-cpus 0-%d ...", int(math.Ceil(limit))-1),
	}
}

func (s system) battery() Check {
	power := s.ask("pmset", "-g", "batt")
	discharging, present := strings.Contains(power, "'Battery Power'"), strings.Contains(power, "InternalBattery")
	for _, supply := range s.glob("sys/class/power_supply/*") {
		// A mouse's battery has the scope Device.
		if s.read(supply+"/type") == "Battery" && s.read(supply+"/scope") != "Device" {
			present, discharging = true, discharging || s.read(supply+"/status") == "Discharging"
		}
	}
	switch {
	case discharging:
		return Check{Status: Noisy, Detail: "in use, so the system may slow down to save power", Advice: "Plug the computer in."}
	case present:
		return ok("on mains power")
	case power == "" && s.read("proc/cpuinfo") == "":
		return Check{}
	}
	return ok("none")
}
