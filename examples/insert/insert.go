// Package insert keeps numbers in order while they come and go. A linked list
// moves nothing and a slice moves half its elements, yet the slice wins, since
// finding the place is what costs:
//
//	whet bench ./examples/insert
package insert

import (
	"container/list"
	"slices"
)

// WithList inserts each number in order, and then removes the element at each
// of the positions. It returns the numbers as they were removed.
func WithList(numbers, positions []int) (removed []int) {
	ordered := list.New()
	for _, n := range numbers {
		next := ordered.Front()
		for next != nil && next.Value.(int) < n {
			next = next.Next()
		}
		if next == nil {
			ordered.PushBack(n)
		} else {
			ordered.InsertBefore(n, next)
		}
	}
	for _, position := range positions {
		element := ordered.Front()
		for range position {
			element = element.Next()
		}
		removed = append(removed, ordered.Remove(element).(int))
	}
	return removed
}

// WithSlice does the same as [WithList], with the same linear search.
func WithSlice(numbers, positions []int) (removed []int) {
	var ordered []int
	for _, n := range numbers {
		i := 0
		for i < len(ordered) && ordered[i] < n {
			i++
		}
		ordered = slices.Insert(ordered, i, n)
	}
	for _, position := range positions {
		removed = append(removed, ordered[position])
		ordered = slices.Delete(ordered, position, position+1)
	}
	return removed
}
