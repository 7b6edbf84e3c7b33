package source

import (
	"bytes"
	"path/filepath"
	"strings"
)

// Line returns line n of text, counting from 1, without surrounding space. It
// returns "" if there is no such line.
func Line(text []byte, n int) string {
	for line := range bytes.Lines(text) {
		if n--; n == 0 {
			return string(bytes.TrimSpace(line))
		}
	}
	return ""
}

// Relative returns file as seen from dir if it lies beneath dir, and otherwise
// unchanged. Either way an editor started in dir can open it.
func Relative(dir, file string) string {
	rel, err := filepath.Rel(dir, filepath.FromSlash(file))
	if err != nil || rel == ".." || strings.HasPrefix(rel, ".."+string(filepath.Separator)) {
		return file
	}
	return rel
}
