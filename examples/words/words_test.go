package main

import (
	"os"
	"strings"
	"testing"
	"unicode"
)

func TestBothFormsCountTheWords(t *testing.T) {
	name := generateText(20_000)
	defer os.Remove(name)
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	want := len(strings.FieldsFunc(string(text), func(r rune) bool { return !unicode.IsLetter(r) }))
	for form, count := range map[string]func(string) (int, error){"slow": countWords, "fast": countWordsFast} {
		if got, err := count(name); err != nil || got != want {
			t.Errorf("the %s form counted %d, %v; want %d", form, got, err, want)
		}
	}
}
