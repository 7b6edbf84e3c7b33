package compiler

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc/scratch"
)

// logWithRecords adds the records of -json, which alone tell of large copies.
// A cached build writes none, so they go to a new directory every time.
func (b build) logWithRecords(ctx context.Context, flags string) ([]byte, error) {
	packages, err := b.tool.List(ctx, b.patterns...)
	if err != nil {
		return nil, err
	}
	dir, err := scratch.Dir("")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	// Records are filed by package name if that is main, so commands need a
	// directory each.
	tool, dirs := withCompilerFlags(b.tool, flags+jsonFlag(dir, "all")), make([]string, len(packages))
	for i, p := range packages {
		if dirs[i] = "all"; p.Name == "main" && len(packages) > 1 {
			dirs[i] = fmt.Sprint(i)
			tool = tool.WithFlags("-gcflags=" + p.ImportPath + "=" + generalFlags(b.tool) + " " + flags + jsonFlag(dir, dirs[i]))
		}
	}
	log, err := b.log(ctx, tool)
	if err != nil {
		return nil, err
	}
	files, err := readRecords(dir)
	if err != nil {
		return nil, err
	}
	for i, p := range packages {
		var own []recordFile
		for _, file := range files {
			if file.dir == dirs[i] && (strings.TrimSuffix(file.Package, "_test") == p.ImportPath || file.Package == "main" && p.Name == "main") {
				own = append(own, file)
				log = append(log, file.beforeCgo(p).withHeader()...)
			}
		}
		if lost := overwritten(p, own); len(lost) > 0 {
			records, err := b.recover(ctx, p, lost, filepath.Join(dir, fmt.Sprint("again", i)))
			if err != nil {
				return nil, err
			}
			log = append(log, records...)
		}
	}
	return log, nil
}

func jsonFlag(elements ...string) string {
	return quoted("-json=0," + filepath.Join(elements...))
}

// quoted makes one more word of a -gcflags value, which has no escapes.
func quoted(flag string) string {
	if strings.Contains(flag, "'") {
		return ` "` + flag + `"`
	}
	return " '" + flag + "'"
}

// generalFlags returns the user's compiler flags for a package that no pattern singles out.
func generalFlags(tool gotool.Tool) (flags string) {
	for _, value := range tool.FlagValues("gcflags") {
		if value = strings.TrimPrefix(value, "all="); value == "" || value[0] == '-' {
			flags = value
		}
	}
	return flags
}

// A recordFile is the records that one compilation wrote for one source file.
type recordFile struct {
	Package, File string
	ExtraLines    int `json:",omitempty"` // by which the records' line numbers are too high

	dir     string // the top directory that it was written under
	records []byte // those that optlog reads
}

// beforeCgo names the user's file in place of the one that cgo made from it,
// since records, unlike messages, take no notice of //line directives.
func (f recordFile) beforeCgo(p *gotool.Package) recordFile {
	if stem, ok := strings.CutSuffix(filepath.Base(f.File), ".cgo1.go"); ok {
		f.File, f.ExtraLines = filepath.Join(p.Dir, stem+".go"), 3
	}
	return f
}

func (f recordFile) withHeader() []byte {
	header, _ := json.Marshal(f) // strings always encode
	return slices.Concat(header, []byte("\n"), f.records)
}

func readRecords(dir string) (files []recordFile, err error) {
	err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		var file recordFile
		file.dir, _, _ = strings.Cut(name[len(dir)+1:], string(filepath.Separator))
		for line := range bytes.Lines(data) {
			if file.File == "" {
				_ = json.Unmarshal(line, &file) // without a header, the records are of no file
			} else if bytes.Contains(line, []byte(`"code":"copy"`)) || bytes.Contains(line, []byte("max caller cost")) {
				file.records = append(file.records, line...)
			}
		}
		files = append(files, file)
		return err
	})
	return files, err
}

// overwritten returns the package's files whose records were lost. They are
// filed by base name, so instantiating atomic.Pointer, from sync/atomic/type.go,
// can replace those of the package's own type.go.
func overwritten(p *gotool.Package, files []recordFile) (lost []string) {
	for _, own := range slices.Concat(p.Files(), p.TestFiles()) {
		found, displaced := false, false
		for _, file := range files {
			if name := filepath.ToSlash(file.File); path.Base(name) == filepath.Base(own) {
				isOwn := name == filepath.ToSlash(own) || path.Dir(name) == p.ImportPath
				found, displaced = found || isOwn, displaced || !isOwn
			}
		}
		if displaced && !found {
			lost = append(lost, own)
		}
	}
	return lost
}

// recover compiles a package again with some files under names of their own.
func (b build) recover(ctx context.Context, p *gotool.Package, lost []string, dir string) (records []byte, err error) {
	const mark = ".whet.go"
	var renames []string
	for _, file := range lost {
		renames = append(renames, file+"=>"+file+mark)
	}
	b.patterns = p.BuildArgs()
	// The go command would take a value that begins with a quote for a pattern.
	flags := "-m=0" + jsonFlag(dir) + quoted("-trimpath="+strings.Join(renames, ";"))
	if _, err := b.log(ctx, withCompilerFlags(b.tool, flags)); err != nil {
		return nil, err
	}
	files, err := readRecords(dir)
	for _, file := range files {
		for _, own := range lost {
			// Our -trimpath displaces go's, so an overlaid file shows its temporary name.
			isCopy := b.tool.Overlay[own] != nil && filepath.Dir(file.File) != p.Dir && strings.HasSuffix(file.File, "_"+filepath.Base(own))
			if isCopy || filepath.Clean(file.File) == own+mark {
				records = append(records, recordFile{File: own, records: file.records}.withHeader()...)
			}
		}
	}
	return records, err
}
