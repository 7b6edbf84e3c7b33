package source

import (
	"path"
	"slices"
	"strings"
)

// A Scope tells the user's own code from the libraries that it calls.
//
// It goes by file and not by function, because a closure that is inlined out
// of a library is renamed after its caller's package.
type Scope struct {
	// Dirs lists the directories of the user's packages as a recording spells
	// them: with forward slashes, and as import paths under -trimpath. With no
	// Dirs, a file is the user's unless it looks like part of the standard
	// library, the module cache or a vendor directory.
	Dirs []string `json:"dirs"`
}

// Owns reports whether a frame is in the user's code.
func (s Scope) Owns(function, file string) bool {
	if !strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, ".s") || generatedByGo(file) {
		return false
	}
	if len(s.Dirs) > 0 {
		return slices.Contains(s.Dirs, path.Dir(file))
	}
	if strings.Contains(file, "/vendor/") || strings.HasPrefix(file, "vendor/") || standard(file) {
		return false
	}
	return !strings.Contains(file, "@v") || Symbol(function).Package() == "main"
}

// generatedByGo reports whether the go command made the file during the build.
func generatedByGo(file string) bool {
	base := path.Base(file)
	return base == "_testmain.go" || strings.HasPrefix(base, "_cgo_")
}

// standard reports whether file seems to lie in some machine's GOROOT.
func standard(file string) bool {
	if i := strings.LastIndex(file, "/src/"); i >= 0 {
		// A checkout in /src/log, say, is not the standard library.
		if root := strings.ToLower(file[:i]); !strings.Contains(root, "go") {
			return false
		}
		file = file[i+len("/src/"):]
	}
	top, _, _ := strings.Cut(file, "/")
	return top != "" && strings.Contains(standardRoots, " "+top+" ")
}

// standardRoots lists the first path elements of the standard library.
const standardRoots = " archive bufio bytes cmp compress container context crypto database debug embed" +
	" encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os" +
	" path plugin reflect regexp runtime simd slices sort strconv strings structs sync syscall testing" +
	" text time unicode unique unsafe uuid vendor weak "
