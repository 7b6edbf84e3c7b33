package gotool

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzPattern checks that splitting loses nothing, and that the exact pattern
// of a name matches each of its elements.
func FuzzPattern(f *testing.F) {
	f.Add(`BenchmarkA/size=[1/2]|B/(x|y)\/z`)
	f.Fuzz(func(t *testing.T, text string) {
		var alternatives []string
		for _, elements := range SplitPattern(text) {
			alternatives = append(alternatives, strings.Join(elements, "/"))
		}
		if joined := strings.Join(alternatives, "|"); joined != text {
			t.Fatalf("split and joined, it is %q", joined)
		}
		if !utf8.ValidString(text) {
			return
		}
		exact := SplitPattern(ExactPattern(text))
		if len(exact) != 1 || !slices.EqualFunc(exact[0], strings.Split(text, "/"), func(pattern, element string) bool {
			return regexp.MustCompile(pattern).MatchString(element)
		}) {
			t.Fatalf("its exact pattern is %q", exact)
		}
	})
}

// FuzzSplitQuoted checks that quoted fields come back as they were.
func FuzzSplitQuoted(f *testing.F) {
	f.Add("-mod=mod\t'-ldflags=-s -w' \"-tags=a b\"")
	f.Fuzz(func(t *testing.T, text string) {
		fields := splitQuoted(text)
		if !strings.ContainsAny(text, `'"`) && !slices.Equal(fields, strings.Fields(text)) {
			t.Fatalf("split into %q", fields)
		}
		if again := splitQuoted("'" + strings.Join(fields, "' '") + "'"); len(fields) > 0 && !strings.Contains(strings.Join(fields, ""), "'") && !slices.Equal(again, fields) {
			t.Fatalf("%q came back as %q", fields, again)
		}
	})
}
