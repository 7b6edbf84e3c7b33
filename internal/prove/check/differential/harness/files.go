//go:build go1.24

package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// Limits on the files that are observed after one call.
const (
	maxFiles     = 50
	maxFileSize  = 16 << 20
	maxFileShown = 200
)

// files observes the temporary files that an argument names: a path, an open
// file, or either in a field. Those are where tests have a function write.
func (o *observer) files(name string, arg reflect.Value) {
	for (arg.Kind() == reflect.Interface || arg.Kind() == reflect.Pointer) && !arg.IsNil() {
		if file, ok := arg.Interface().(*os.File); ok && file != nil {
			o.tree(name, file.Name())
			return
		}
		arg = arg.Elem()
	}
	switch arg.Kind() {
	case reflect.String:
		o.tree(name, arg.String())
	case reflect.Struct:
		arg = addressable(arg)
		for i := range arg.NumField() {
			field := writable(arg.Field(i))
			if _, isFile := field.Interface().(*os.File); isFile || field.Kind() == reflect.String {
				o.files(name, field)
			}
		}
	}
}

func (o *observer) tree(name, root string) {
	if !strings.HasPrefix(root, os.TempDir()+string(filepath.Separator)) {
		return
	}
	var listing []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || len(listing) == maxFiles {
			return fs.SkipAll
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize {
			data, _ := os.ReadFile(path) // one that has just gone is empty
			text := hideIncidentals(string(data))
			listing = append(listing, fmt.Sprintf("%s: %d bytes, %.*q, SHA-256 %.4x", path, len(text), maxFileShown, text, sha256.Sum256([]byte(text))))
		}
		return nil
	})
	o.add("the files at "+hideIncidentals(root)+", named by "+name, strings.Join(listing, "; "), Described)
}
