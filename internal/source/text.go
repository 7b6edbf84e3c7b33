package source

import (
	"bytes"
	"path/filepath"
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
	if err != nil || !filepath.IsLocal(rel) {
		return file
	}
	return rel
}

// Within reports whether name is dir or lies beneath it, without following links.
func Within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}
