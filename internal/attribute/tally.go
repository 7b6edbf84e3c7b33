package attribute

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Tally sums amounts by key. The zero value is empty.
type Tally[K comparable] map[K]float64

// Add adds to a key's amount.
func (t *Tally[K]) Add(k K, amount float64) {
	if *t == nil {
		*t = Tally[K]{}
	}
	(*t)[k] += amount
}

// Sum adds in order of size, so that rounding does not depend on map order.
func (t Tally[K]) Sum() (total float64) {
	for _, amount := range slices.Sorted(maps.Values(t)) {
		total += amount
	}
	return total
}

// Ranked returns the keys, largest first and ties in a fixed order.
func (t Tally[K]) Ranked() []K {
	// Ties are common, and printing a key takes far longer than comparing it.
	printed := map[K]string{}
	text := func(k K) string {
		if _, known := printed[k]; !known {
			printed[k] = fmt.Sprint(k)
		}
		return printed[k]
	}
	return slices.SortedFunc(maps.Keys(t), func(a, b K) int {
		if t[a] != t[b] {
			return cmp.Compare(t[b], t[a])
		}
		return cmp.Compare(text(a), text(b))
	})
}

// Top returns the largest key, or the zero key.
func (t Tally[K]) Top() (k K) {
	if len(t) > 0 {
		k = t.Ranked()[0]
	}
	return k
}

// ratio is part/whole, and 0 of nothing.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
