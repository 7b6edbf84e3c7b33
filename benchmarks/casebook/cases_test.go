package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryExampleIsACaseInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/performance.md")
	if err != nil {
		t.Fatal(err)
	}
	tests, err := filepath.Glob("../../examples/*/*_test.go")
	if err != nil || len(tests) == 0 {
		t.Fatal(tests, err)
	}
	for _, test := range tests {
		name := filepath.Base(filepath.Dir(test))
		if !slices.ContainsFunc(cases(), func(c example) bool { return c.name == name }) {
			t.Errorf("examples/%s has no case", name)
		}
		if !strings.Contains(string(page), "| ["+name+"]") {
			t.Errorf("docs/performance.md has no row for %s", name)
		}
	}
}
