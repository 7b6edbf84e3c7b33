// Package ten has ten benchmarked functions. Rules match eight of them, and two
// are left with nothing to gain.
package ten

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
)

func Key(user string, id int) string {
	return fmt.Sprintf("%s:%d", user, id)
}

func Join(parts []string) string {
	s := ""
	for _, p := range parts {
		s += p + ","
	}
	return s
}

func Valid(s string) bool {
	return regexp.MustCompile(`^[a-z]+[0-9]*$`).MatchString(s)
}

func Squares(xs []int) []int {
	out := []int{}
	for _, x := range xs {
		out = append(out, x*x)
	}
	return out
}

func Host(address string) string {
	return strings.Split(address, ":")[0]
}

func Longest(text string) int {
	n := 0
	for _, field := range strings.Split(text, ",") {
		n = max(n, len(field))
	}
	return n
}

func Median(xs []int) int {
	sorted := append([]int(nil), xs...)
	sort.Slice(sorted, func(i, j int) bool { return sorted[i] < sorted[j] })
	return sorted[len(sorted)/2]
}

func Escape(s string) string {
	return strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(s)
}

func Sum(xs []int) int {
	n := 0
	for _, x := range xs {
		n += x
	}
	return n
}

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}
