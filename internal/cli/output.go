package cli

import (
	"fmt"
	"os"
	"path/filepath"
)

// checkOutput refuses, before the work is done, an --out that has no directory
// or that would destroy one of the sources. The name is "" if none was given.
func checkOutput(name string, sources ...string) error {
	if _, err := os.Stat(filepath.Dir(name)); err != nil {
		return fmt.Errorf("cannot write --out %s: %w", name, err)
	}
	existing, err := os.Stat(name)
	if err != nil {
		return nil
	}
	if existing.IsDir() {
		return fmt.Errorf("--out %s is a directory; name a file", name)
	}
	for _, source := range sources {
		if info, err := os.Stat(source); err == nil && os.SameFile(existing, info) {
			return fmt.Errorf("--out would overwrite %s, which is also a source; name another file", source)
		}
	}
	return nil
}
