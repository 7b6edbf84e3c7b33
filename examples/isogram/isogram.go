// Package isogram has four ways to tell whether no letter of a word repeats.
// Which is fastest depends on the length of the word:
//
//	whet bench ./examples/isogram
package isogram

import "slices"

// ByMap remembers each letter in a map.
func ByMap(word []rune) bool {
	seen := map[rune]bool{}
	for _, letter := range word {
		if seen[letter] {
			return false
		}
		seen[letter] = true
	}
	return true
}

// BySort sorts a copy, which brings equal letters together.
func BySort(word []rune) bool {
	sorted := slices.Clone(word)
	slices.Sort(sorted)
	return len(slices.Compact(sorted)) == len(word)
}

// BySearch looks for each letter among those before it.
func BySearch(word []rune) bool {
	for i, letter := range word {
		if slices.Contains(word[:i], letter) {
			return false
		}
	}
	return true
}

// Alphabet bounds the letters that [ByArray] takes.
const Alphabet = 1 << 13

// ByArray marks each letter in a fixed array.
func ByArray(word []rune) bool {
	var seen [Alphabet]bool
	for _, letter := range word {
		if seen[letter] {
			return false
		}
		seen[letter] = true
	}
	return true
}
