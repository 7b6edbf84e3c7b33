package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Look reads what a process has used. It fails if the process has ended.
func Look(pid int) (Snapshot, error) {
	read := func(name string) string {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // what is missing stays zero
		return string(text)
	}
	// The name is in brackets and may hold anything. proc_pid_stat(5) numbers the fields from 1.
	stat := read("stat")
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if open < 0 || len(fields) < 20 || fields[0] == "Z" {
		return Snapshot{}, fmt.Errorf("there is no running process %d; \"pgrep -a NAME\" finds a program's", pid)
	}
	field := func(n int) int64 {
		value, _ := strconv.ParseInt(fields[n-3], 10, 64)
		return value
	}
	const tick = 10 * time.Millisecond // USER_HZ
	status, io := read("status"), "\n"+read("io")
	if group := int(number(status, "Tgid")); group != pid {
		return Snapshot{}, fmt.Errorf("%d is a thread of process %d; give that", pid, group)
	}
	s := Snapshot{Name: stat[open+1 : end], Started: uint64(field(22)),
		Usage: Usage{User: time.Duration(field(14)) * tick, System: time.Duration(field(15)) * tick,
			MinorFaults: field(10), MajorFaults: field(12), PeakMemory: number(status, "VmHWM") << 10},
		ReadCalls: number(io, "syscr"), ReadBytes: number(io, "rchar"), WriteCalls: number(io, "syscw"), WriteBytes: number(io, "wchar")}
	if executable, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil {
		s.Name = filepath.Base(strings.TrimSuffix(executable, " (deleted)"))
	}
	return s, nil
}

// number returns the value of a line such as "VmHWM: 120 kB", or 0.
func number(text, key string) (value int64) {
	_, rest, _ := strings.Cut(text, "\n"+key+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// InForeground reports whether a Ctrl-C at the terminal reaches whet's whole process group.
func InForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
