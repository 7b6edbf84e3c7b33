package dig

import (
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A fate is what became of a line of the base.
type fate struct {
	index   int  // among the present lines
	removed bool // it has no counterpart, and stood just before the line at index
}

// matchLines returns the fate of each line of an old text in a new one.
func matchLines(before, after []string) []fate {
	before, after = trimmed(before), trimmed(after)
	fates, taken := make([]fate, len(before)), make([]bool, len(after))
	hunks := lcs.DiffLines(before, after)
	i, j := 0, 0
	for _, h := range append(hunks, lcs.Diff{Start: len(before), End: len(before)}) {
		for ; i < h.Start; i, j = i+1, j+1 {
			fates[i], taken[j] = fate{index: j}, true
		}
		for ; i < h.End; i++ {
			fates[i] = fate{index: h.ReplStart, removed: true}
		}
		j = h.ReplEnd
	}

	// A diff sees a line that has moved, as out of a loop, as removed and added.
	added := map[string][]int{}
	for j, text := range after {
		if !taken[j] {
			added[text] = append(added[text], j)
		}
	}
	for i, text := range before {
		if same := added[text]; fates[i].removed && len(same) > 0 {
			fates[i], taken[same[0]], added[text] = fate{index: same[0]}, true, same[1:]
		}
	}

	for _, h := range hunks {
		for i := h.Start; i < h.End; i++ {
			if !fates[i].removed {
				continue
			}
			if j, ok := editedInto(h, before[i], after, taken); ok {
				fates[i], taken[j] = fate{index: j}, true
			}
		}
	}
	return fates
}

func trimmed(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

const (
	// leastLikeness is the share of their words that two lines must have in
	// common for one to count as an edit of the other.
	leastLikeness = 0.5
	// A hunk that adds more lines than longestHunk is a rewrite, in which likeness is chance.
	longestHunk = 200
)

// editedInto returns the line of a hunk, among those not taken, that an old line was edited into.
func editedInto(h lcs.Diff, old string, after []string, taken []bool) (index int, ok bool) {
	switch added := h.ReplEnd - h.ReplStart; {
	case added > longestHunk:
		return 0, false
	case added == 1 && h.End-h.Start == 1:
		return h.ReplStart, !taken[h.ReplStart]
	}
	most := 0.0
	for j := h.ReplStart; j < h.ReplEnd; j++ {
		if like := likeness(old, after[j]); !taken[j] && like > most {
			index, most = j, like
		}
	}
	return index, most >= leastLikeness
}

// likeness is Dice's coefficient of two lines' words.
func likeness(a, b string) float64 {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	first, second := strings.FieldsFunc(a, separates), strings.FieldsFunc(b, separates)
	total, shared := len(first)+len(second), 0
	for _, word := range first {
		if i := slices.Index(second, word); i >= 0 {
			second, shared = slices.Delete(second, i, i+1), shared+1
		}
	}
	return 2 * float64(shared) / float64(max(total, 1))
}
