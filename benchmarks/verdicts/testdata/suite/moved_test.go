//go:build moved

package suite

import "strings"

// This never runs in a benchmark. It only pushes the other code elsewhere.
func init() {
	if sink == 1 {
		sink = uint64(strings.LastIndexAny(strings.ToTitle("moved"), "aeiou"))
	}
}
