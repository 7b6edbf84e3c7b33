package locate

import (
	"os"
	"path/filepath"
)

// ModuleRoot returns the directory of the module that a file lies in, or "".
func ModuleRoot(file string) string {
	file, _ = filepath.Abs(file)
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}
