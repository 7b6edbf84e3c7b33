package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// applyHunks returns the patched contents, which are never nil. Unlike
// gitdiff.Apply, it finds a hunk that has moved, and keeps the file's line endings.
func applyHunks(contents []byte, hunks []hunk) ([]byte, error) {
	raw := slices.Collect(strings.Lines(string(contents)))
	lines := splitLines(string(contents))
	ending := "\n"
	if UsesCRLF(contents) {
		ending = "\r\n"
	}
	out := []byte{}
	done, drift := 0, 0
	for _, h := range hunks {
		at := nearest(lines, h.old, done, h.start+drift)
		if at < 0 {
			if len(h.new) > 0 && nearest(lines, h.new, done, h.start) >= 0 {
				return nil, fmt.Errorf("the hunk at line %d is applied already; whet needs the files as they were before the patch", h.diffLine)
			}
			if nearest(squeezed(lines), squeezed(h.old), done, h.start) >= 0 {
				return nil, fmt.Errorf("the hunk at line %d differs from the file in its spaces or tabs, as happens when a diff is pasted; save the diff itself", h.diffLine)
			}
			return nil, fmt.Errorf("the hunk at line %d does not match the file", h.diffLine)
		}
		out = append(out, strings.Join(raw[done:at], "")...)
		for _, line := range h.new {
			out = append(append(out, line...), ending...)
		}
		done, drift = at+len(h.old), at-h.start
		if h.unterminated && done == len(lines) {
			out = bytes.TrimSuffix(out, []byte(ending))
		}
	}
	return append(out, strings.Join(raw[done:], "")...), nil
}

// squeezed returns lines without their white space.
func squeezed(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.Join(strings.Fields(line), "")
	}
	return bare
}

// UsesCRLF reports whether most of a file's lines end as they do on Windows.
func UsesCRLF(contents []byte) bool {
	return 2*bytes.Count(contents, []byte("\r\n")) > bytes.Count(contents, []byte("\n"))
}

// nearest returns the index of want in lines that is closest to guess and at
// least from, or -1.
func nearest(lines, want []string, from, guess int) int {
	last := len(lines) - len(want)
	guess = min(max(guess, from), len(lines))
	for distance := 0; guess-distance >= from || guess+distance <= last; distance++ {
		for _, at := range []int{guess - distance, guess + distance} {
			if from <= at && at <= last && slices.Equal(lines[at:at+len(want)], want) {
				return at
			}
		}
	}
	return -1
}
