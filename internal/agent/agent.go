// Package agent holds the code that whet links into a user's program, and gives
// it out as source.
//
// Its packages use only the standard library and Go 1.21's language, since they
// are compiled inside the user's module. They initialise in this order:
//
//	early    starts CPU sampling, before any other init function
//	signals  takes over signal dispatch, before the user's packages can start it
//	session  writes profiles until the program ends
//
// Files named private.go rely on the standard library's internals, so their
// build constraints name the releases that they were checked against. Any other
// release, or the tag whetpublic, gets public.go instead.
package agent

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
)

// Dir is the directory that the agent is given inside a module. Packages
// initialise in order of import path, and this sorts first.
const Dir = "0whetagent"

const importPath = "github.com/whet/whet/internal/agent"

//go:embed ballast capture early protocol session signals
var sources embed.FS

// Files returns the agent's source by slash-separated name, with its packages
// moved beneath the import path root.
func Files(root string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := sources.ReadFile(name)
		files[name] = bytes.ReplaceAll(text, []byte(importPath), []byte(root))
		return err
	})
}

// Frame reports whether a function is the agent's, or works for it: the
// goroutine that writes a CPU profile has no caller to tell it by.
func Frame(function string) bool {
	return strings.Contains(function, Dir+"/") || function == "runtime/pprof.profileWriter"
}
