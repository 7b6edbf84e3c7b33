// Package agent holds the code that whet links into a user's program, and gives
// it out as source.
//
// Its packages use only the standard library and Go 1.21's language, since they
// are compiled inside the user's module. They initialise in this order:
//
//	early    starts CPU sampling, before any other init function
//	signals  takes over signal dispatch, before the user's packages can start it
//	session  records until the program ends
//
// The agent comes in two forms. The full one relies on some of the runtime's
// internals, and is used where [HasInternals] finds them unchanged. The public
// one, which the tag whetpublic asks for, uses only documented interfaces and the
// few symbols that Go has undertaken to keep. Both are called from [Hooks].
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

//go:embed capture early journal protocol session signals
var sources embed.FS

// Files returns the agent's source by slash-separated name, with its packages
// moved beneath the import path root. If public is set, the source is that of
// the public form whatever the build's tags.
func Files(root string, public bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := sources.ReadFile(name)
		if public {
			text = bytes.ReplaceAll(text, []byte("whetpublic"), []byte("go1.21")) // a tag that is always set
		}
		files[name] = bytes.ReplaceAll(text, []byte(importPath), []byte(root))
		return err
	})
}

// Frame reports whether a function is the agent's.
func Frame(function string) bool {
	return strings.Contains(function, Dir+"/") || strings.HasPrefix(function, "runtime.whet") || strings.HasPrefix(function, "testing.whet")
}

// CheckpointFrame reports whether a function is one of those beneath which the
// agent allocates while the program runs.
func CheckpointFrame(function string) bool {
	_, name, _ := strings.Cut(function, Dir+"/session.")
	return name == "(*session).checkpoint" || name == "(*tracer).beginSegment" || name == "(*census).dump"
}
