package fix

import (
	"fmt"
	"testing"
)

func TestLeeway(t *testing.T) {
	output := func(text string) *digest {
		d := newDigest()
		fmt.Fprint(d, text)
		return d
	}
	for name, c := range map[string]struct{ first, second, allowed, refused string }{
		"steady":     {"a\nb\n", "a\nb\n", "a\nb\n", "b\na\n"},
		"a time":     {"42\ntook 1s\n", "42\ntook 2s\n", "42\ntook 0s\n", "43\ntook 1s\n"},
		"a new line": {"42\ntook 1s\n", "42\ntook 2s\n", "42\ntook 1s\n", "42\ntook 1s\nmore\n"},
		"map order":  {"a\nb\nc\n", "c\na\nb\n", "b\na\nc\n", "a\nb\nb\n"},
		"random":     {"1\n", "2\n", "3\n4\n", ""},
	} {
		first := output(c.first)
		l := leeway{}.widen(first, output(c.second))
		if !l.allows(first, output(c.allowed)) {
			t.Errorf("%s: %+v refuses %q", name, l, c.allowed)
		}
		if c.refused != "" && l.allows(first, output(c.refused)) {
			t.Errorf("%s: %+v allows %q", name, l, c.refused)
		}
	}
}
