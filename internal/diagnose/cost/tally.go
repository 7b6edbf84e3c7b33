package cost

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// A tally sums amounts by key. The zero value is empty.
type tally[K comparable] map[K]float64

func (t *tally[K]) add(k K, amount float64) {
	if *t == nil {
		*t = tally[K]{}
	}
	(*t)[k] += amount
}

// sum adds in order of size, so that rounding does not depend on map order.
func (t tally[K]) sum() (total float64) {
	for _, amount := range slices.Sorted(maps.Values(t)) {
		total += amount
	}
	return total
}

// ranked returns the keys, largest first and ties in a fixed order.
func (t tally[K]) ranked() []K {
	return slices.SortedFunc(maps.Keys(t), func(a, b K) int {
		if t[a] != t[b] {
			return cmp.Compare(t[b], t[a])
		}
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
}

// top returns the largest key, or the zero key.
func (t tally[K]) top() (k K) {
	if len(t) > 0 {
		k = t.ranked()[0]
	}
	return k
}

// split divides an amount among the keys in proportion.
func (t tally[K]) split(amount float64) iter.Seq2[K, float64] {
	return func(yield func(K, float64) bool) {
		total := t.sum()
		for k, part := range t {
			if part > 0 && amount > 0 && !yield(k, amount*part/total) {
				return
			}
		}
	}
}

// ratio is part/whole, and 0 of nothing.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
