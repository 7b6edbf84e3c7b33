package version

import (
	"strings"
	"testing"
)

func TestALineKeepsToFirstParentsWhereItCan(t *testing.T) {
	_, tool := scenario(t, `step() { git commit -q --allow-empty -m "$1"; git tag "$1"; }
		step a; git checkout -qb side; step s1; step s2; git checkout -q a; step b
		git merge -q --no-ff -m m side; step c; git checkout -q b; step release`, "repo")
	h, err := OpenHistory(t.Context(), tool.Dir)
	if err != nil {
		t.Fatal(err)
	}
	to, _ := h.Commit(t.Context(), "c")
	for name, want := range map[string]string{"a": "a b m c", "s1": "s1 s2 m c", "release": "b m c", "c": "c"} {
		from, _ := h.Commit(t.Context(), name)
		line, err := h.Line(t.Context(), from.ID, to.ID)
		var subjects []string
		for _, c := range line {
			subjects = append(subjects, c.Subject)
		}
		if got := strings.Join(subjects, " "); err != nil || got != want {
			t.Errorf("from %s: %q, error %v; want %q", name, got, err, want)
		}
	}
}
