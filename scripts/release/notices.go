package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// notices returns the licences of all that is linked into the platform's whet:
// Go itself, each module, and the libraries in the browser's bundle.
func (p platform) notices(root string) ([]byte, error) {
	const format = `{{if .Standard}}Go	{{.Root}}	{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}	{{.Module.Dir}}	{{.Dir}}{{end}}`
	list, err := p.goOutput("list", "-C", root, "-deps", "-f", format, "./cmd/whet")
	if err != nil {
		return nil, err
	}
	owners := map[string]string{filepath.Join(root, "internal/web/assets/licences.txt"): "The page of whet web"} // by licence file
	for line := range strings.Lines(list) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		owner, top, dir := fields[0], fields[1], fields[2]
		files, err := licenceFiles(top, dir)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", owner, top)
		}
		for _, name := range files {
			owners[name] = owner
		}
	}
	var sections []string
	for name, owner := range owners {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		sections = append(sections, fmt.Sprintf("==== %s: %s\n\n%s\n", owner, filepath.Base(name), text))
	}
	slices.Sort(sections)
	return []byte(strings.Join(sections, "")), nil
}

// licenceFiles looks in a package's directory and in those above it, up to top,
// since a module may hold packages under licences of their own.
func licenceFiles(top, dir string) (files []string, err error) {
	licence := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_]\w+)?(\.txt|\.md)?$`)
	for ; len(dir) >= len(top); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if licence.MatchString(entry.Name()) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files, nil
}
