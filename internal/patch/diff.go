package patch

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns p as a unified diff that git apply takes in root.
func (p Patch) Diff(root string) (string, error) {
	var b strings.Builder
	for _, path := range p.Files() {
		rel, err := nameFrom(root, path)
		if err != nil {
			return "", err
		}
		c := p.files[path]
		from, to := diffLabel("a/", rel), diffLabel("b/", rel)
		fmt.Fprintf(&b, "diff --git %s %s\n", from, to)
		switch {
		case c.before == nil:
			b.WriteString("new file mode 100644\n")
			from = devNull
		case c.after == nil:
			b.WriteString("deleted file mode 100644\n")
			to = devNull
		}
		before := string(c.before)
		hunks, err := udiff.ToUnified(from, to, before, LineEdits(before, string(c.after)), udiff.DefaultContextLines)
		if err != nil {
			return "", fmt.Errorf("comparing %s: %w", rel, err)
		}
		b.WriteString(hunks)
	}
	return b.String(), nil
}

// LineEdits compares two texts by line. udiff stops searching after a hundred
// differences and replaces what lies between whole, so each edit is compared again.
func LineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	for _, e := range udiff.Lines(before, after) {
		if e.End-e.Start == len(before) && e.New == after {
			return []udiff.Edit{e}
		}
		for _, part := range LineEdits(before[e.Start:e.End], e.New) {
			edits = append(edits, udiff.Edit{Start: e.Start + part.Start, End: e.Start + part.End, New: part.New})
		}
	}
	return edits
}

// diffLabel quotes a name where git would otherwise misread it.
func diffLabel(prefix, rel string) string {
	label := prefix + filepath.ToSlash(rel)
	if !strings.ContainsAny(label, " \t\n\"\\") {
		return label
	}
	return `"` + strings.NewReplacer("\t", `\t`, "\n", `\n`, `"`, `\"`, `\`, `\\`).Replace(label) + `"`
}
