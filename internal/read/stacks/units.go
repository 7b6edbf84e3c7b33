package stacks

import "strings"

// UnitRatio returns the number by which to multiply a value to convert it
// between two of pprof's units, and whether they measure the same thing.
func UnitRatio(from, to string) (float64, bool) {
	fromBase, fromSize := BaseUnit(from)
	toBase, toSize := BaseUnit(to)
	return fromSize / toSize, fromBase == toBase
}

// BaseUnit returns "nanoseconds" or "bytes" for any spelling of a unit of time
// or memory, and how many of those it holds. Any other unit is its own base.
func BaseUnit(unit string) (base string, size float64) {
	name := strings.ToLower(unit)
	if len(name) > 2 {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "ns", "nanosecond":
		return "nanoseconds", 1
	case "us", "µ", "μ", "microsecond":
		return "nanoseconds", 1e3
	case "ms", "millisecond":
		return "nanoseconds", 1e6
	case "s", "sec", "second":
		return "nanoseconds", 1e9
	case "hr", "hour":
		return "nanoseconds", 3600e9
	case "b", "byte":
		return "bytes", 1
	case "kb", "kib", "kbyte", "kilobyte":
		return "bytes", 1 << 10
	case "mb", "mib", "mbyte", "megabyte":
		return "bytes", 1 << 20
	case "gb", "gib", "gbyte", "gigabyte":
		return "bytes", 1 << 30
	case "tb", "tib", "tbyte", "terabyte":
		return "bytes", 1 << 40
	}
	return unit, 1
}
