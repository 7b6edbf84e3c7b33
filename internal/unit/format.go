// Package unit formats and parses quantities.
//
// Formatting keeps about three significant digits, which is more than a
// measurement on an ordinary machine can vouch for. Exact figures belong in
// JSON output.
package unit

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Duration formats d, as in "1.9 s" or "240 µs".
func Duration(d time.Duration) string { return Nanoseconds(float64(d)) }

// Nanoseconds formats a time that may be a fraction of a nanosecond.
func Nanoseconds(ns float64) string { return scaled(ns, 1000, "ns", "µs", "ms", "s") }

// Bytes formats a size in binary units, as in "9.2 MiB".
func Bytes[N ~int | ~int64 | ~uint64 | ~float64](n N) string {
	return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

// Count formats a number of things, as in "532" or "1.2 M".
func Count[N ~int | ~int64 | ~uint64 | ~float64](n N) string {
	return scaled(float64(n), 1000, "", "k", "M", "G", "T")
}

// Percent formats a share between 0 and 1, as in "94%" or "3.5%". It never
// rounds a part up to the whole, or something down to nothing.
func Percent(share float64) string {
	switch p := share * 100; {
	case p > 0 && p < 0.05:
		return "<0.1%"
	case p >= 99.5 && p < 100:
		return ">99%"
	case math.Abs(p) < 9.95:
		return decimal(p, 1) + "%"
	default:
		return decimal(p, 0) + "%"
	}
}

// IsSymbol reports whether a word is one that this package writes after a number.
func IsSymbol(word string) bool {
	return slices.Contains([]string{"ns", "µs", "ms", "s", "B", "KiB", "MiB", "GiB", "TiB", "k", "M", "G", "T"}, word)
}

// Plural formats a count with a regular noun, as in "1 run" or "2 runs".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func scaled(v, step float64, units ...string) string {
	for len(units) > 1 && math.Abs(v) >= step-0.5 {
		v, units = v/step, units[1:]
	}
	places := 0
	switch size := math.Abs(v); {
	case size < 9.995:
		places = 2
	case size < 99.95:
		places = 1
	}
	return strings.TrimSpace(decimal(v, places) + " " + units[0])
}

// decimal formats v to at most the given number of places.
func decimal(v float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(v*scale)/scale+0, 'f', -1, 64)
}
