package gotool

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
)

// An Overlay maps absolute file names to the contents that the build sees in
// their place. A name need not exist, and nil contents hide a file. The go
// command refuses names in the module cache.
type Overlay map[string][]byte

// WithOverlay returns the tool with more files laid over its own.
func (t Tool) WithOverlay(files Overlay) Tool {
	merged := Overlay{}
	maps.Copy(merged, t.Overlay)
	maps.Copy(merged, files)
	t.Overlay = merged
	return t
}

// ReadFile returns a file as the build sees it.
func (o Overlay) ReadFile(name string) ([]byte, error) {
	data, ok := o[name]
	switch {
	case !ok:
		return os.ReadFile(name)
	case data == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return data, nil
}

// readOverlay reads a file in the format of go's -overlay flag. Relative names start from dir.
func readOverlay(dir, index string) (Overlay, error) {
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(dir, name)
	}
	data, err := os.ReadFile(absolute(index))
	if err != nil {
		return nil, err
	}
	var parsed struct{ Replace map[string]string }
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", index, err)
	}
	overlay := Overlay{}
	for name, replacement := range parsed.Replace {
		if replacement == "" {
			overlay[absolute(name)] = nil
		} else if overlay[absolute(name)], err = os.ReadFile(absolute(replacement)); err != nil {
			return nil, err
		}
	}
	return overlay, nil
}

// write puts the files in dir, and returns the name to give to -overlay.
func (o Overlay) write(dir string) (index string, err error) {
	replace := map[string]string{}
	for name, data := range o {
		if data == nil {
			replace[name] = ""
			continue
		}
		replace[name] = filepath.Join(dir, strconv.Itoa(len(replace))+"_"+filepath.Base(name))
		if err := os.WriteFile(replace[name], data, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	index = filepath.Join(dir, "overlay.json")
	return index, os.WriteFile(index, data, 0o600)
}
