// Package source identifies functions and files: what a symbol is called,
// whose code a file is, and what is written on a line.
package source

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
)

// A Symbol is a function's name as the linker and the profiles spell it, such
// as "example.com/m/tree.(*Node[go.shape.int]).Walk.func1".
type Symbol string

// split returns the import path and the rest, without type arguments.
func (s Symbol) split() (pkg, name string) {
	full := s.Plain()
	slash := strings.LastIndexByte(full, '/') + 1
	dot := strings.IndexByte(full[slash:], '.')
	if dot < 0 {
		return "", full // C or assembly
	}
	pkg, name = full[:slash+dot], full[slash+dot+1:]
	// The linker escapes dots in the last element, as in "yaml%2ev3".
	if unescaped, err := url.PathUnescape(pkg); err == nil {
		pkg = unescaped
	}
	return pkg, name
}

// Plain returns the symbol without type arguments, so that all instances of a
// generic function share one name.
func (s Symbol) Plain() string {
	if !strings.Contains(string(s), "[") {
		return string(s)
	}
	var plain strings.Builder
	depth := 0
	for _, r := range s {
		switch {
		case r == '[':
			depth++
		case r == ']' && depth > 0:
			depth--
		case depth == 0:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// Package returns the import path, "main" for a command's own package, or ""
// for a function that is not Go.
func (s Symbol) Package() string {
	pkg, _ := s.split()
	return pkg
}

var nameNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[(*)]|-range\d+|-fm$|\.(gowrap|deferwrap)\d+$|\.abi0$`)
})

// Name returns the name within the package, as in "Node.Walk.func1". The body
// of a range-over-func loop is named for the function that holds the loop.
func (s Symbol) Name() string {
	pkg, name := s.split()
	if pkg == "" {
		return name
	}
	return nameNoise().ReplaceAllString(name, "")
}

// Short returns the name as another package would write it, as in
// "tree.Node.Walk.func1".
func (s Symbol) Short() string {
	pkg := s.Package()
	if pkg == "" {
		return s.Name()
	}
	last := path.Base(pkg)
	if version := strings.TrimRight(last, "0123456789"); version == "v" && last != pkg {
		last = path.Base(path.Dir(pkg))
	}
	last, _, _ = strings.Cut(last, ".")
	return strings.TrimSuffix(strings.TrimPrefix(last, "go-"), "-go") + "." + s.Name()
}

// Runtime reports whether the function belongs to the Go runtime itself.
func (s Symbol) Runtime() bool {
	return strings.HasPrefix(string(s), "runtime.") || strings.HasPrefix(string(s), "internal/runtime/") ||
		strings.HasPrefix(string(s), "runtime/internal/")
}
