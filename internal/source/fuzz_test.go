package source

import (
	"strings"
	"testing"
)

// FuzzSymbol checks that the instances of a generic function share its names.
func FuzzSymbol(f *testing.F) {
	f.Add("example.com/yaml%2ev3/v2.(*Node[go.shape.[]a/b.T]).Walk.func1-range2")
	f.Add("_cgo_topofstack")
	f.Fuzz(func(t *testing.T, text string) {
		s := Symbol(text)
		plain := Symbol(s.Plain())
		if strings.Contains(string(plain), "[") || plain.Package() != s.Package() || plain.Short() != s.Short() || !strings.HasSuffix(s.Short(), s.Name()) {
			t.Fatalf("%q is %q in %q, but without type arguments %q in %q", s, s.Short(), s.Package(), plain.Short(), plain.Package())
		}
	})
}
