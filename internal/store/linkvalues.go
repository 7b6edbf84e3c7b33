package store

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A linkValue is the argument of a linker's -X flag, which sets a string
// variable. People pass keys that way.
type linkValue struct{ variable, value string }

// word matches what go takes for one argument in GOFLAGS or in -ldflags.
var word = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

func words(text string) []string {
	list := word.FindAllString(text, -1)
	for i, w := range list {
		if w[0] == '\'' || w[0] == '"' {
			list[i] = strings.TrimSuffix(w[1:], w[:1])
		}
	}
	return list
}

// linkValues returns the -X arguments among the go command's flags, in order.
func linkValues(flags ...string) (values []linkValue) {
	for _, flag := range flags {
		args, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "ldflags=")
		if !ok {
			continue
		}
		// The arguments may be for some packages only, as in -ldflags=all=-s.
		if args = strings.TrimSpace(args); strings.IndexAny(args, `-'"`) != 0 {
			_, args, _ = strings.Cut(args, "=")
		}
		list := words(args)
		for i, arg := range list {
			name, setting, joined := strings.Cut(arg, "=")
			if name != "-X" && name != "--X" {
				continue
			}
			if !joined && i+1 < len(list) {
				setting = list[i+1]
			}
			if variable, value, _ := strings.Cut(setting, "="); value != "" {
				values = append(values, linkValue{variable, value})
			}
		}
	}
	return values
}

// withoutLinkValues hides the values in one flag, or in several joined by spaces.
func withoutLinkValues(flags string) string {
	var values []linkValue
	for _, rest := range strings.Split(flags, "-ldflags=")[1:] {
		values = append(values, linkValues("-ldflags="+rest)...)
	}
	// A variable may be set twice, to "a" and to "ab".
	slices.SortFunc(values, func(a, b linkValue) int { return len(b.value) - len(a.value) })
	for _, v := range values {
		flags = strings.ReplaceAll(flags, v.variable+"="+v.value, v.variable+"="+hidden)
	}
	return flags
}

// A Mask says where the value of a -X flag was overwritten in an executable.
type Mask struct {
	Variable string `json:"variable"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	Quoted   bool   `json:"quoted,omitempty"` // as in the build information
}

// shortestMasked is the length under which a value is no secret, and cannot be
// told from the other bytes of an executable.
const shortestMasked = 4

// masks finds a value in an executable: in the build information, which
// repeats the flags, and as the variable's own bytes, which end in a zero.
func (v linkValue) masks(executable []byte) (masks []Mask) {
	if len(v.value) < shortestMasked {
		return nil
	}
	for _, at := range occurrences(executable, v.variable+"="+v.spelling(true)) {
		masks = append(masks, Mask{v.variable, at + len(v.variable+"="), len(v.spelling(true)), true})
	}
	for _, at := range occurrences(executable, v.value+"\x00") {
		// Names end in a zero too: -X main.branch=main must not mask "main.main".
		before := executable[bytes.LastIndexByte(executable[:at], 0)+1 : at]
		if !symbolStart.Match(before) {
			masks = append(masks, Mask{v.variable, at, len(v.value), false})
		}
	}
	return masks
}

// symbolStart matches the start of a function's, a file's or a section's name.
var symbolStart = regexp.MustCompile(`^[[:print:]]*[./][[:print:]]*$`)

func (v linkValue) spelling(quoted bool) string {
	if !quoted {
		return v.value
	}
	text := strconv.Quote(v.value)
	return text[1 : len(text)-1]
}

func occurrences(data []byte, text string) (offsets []int) {
	for from := 0; ; {
		i := bytes.Index(data[from:], []byte(text))
		if i < 0 {
			return offsets
		}
		offsets, from = append(offsets, from+i), from+i+len(text)
	}
}

// maskExecutables overwrites the -X values in every Go executable of the draft,
// and notes where. Nothing moves, so it can still be disassembled.
func (d *Draft) maskExecutables() error {
	return fs.WalkDir(os.DirFS(d.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := buildinfo.ReadFile(d.Path(name)); err == nil {
			// With -trimpath the build information leaves the linker's flags out.
			flags := slices.Concat(words(d.GOFLAGS), d.Flags)
			for _, setting := range info.Settings {
				flags = append(flags, setting.Key+"="+setting.Value)
			}
			return d.mask(name, linkValues(flags...))
		}
		return nil
	})
}

func (d *Draft) mask(name string, values []linkValue) error {
	if len(values) == 0 {
		return nil
	}
	executable, err := os.ReadFile(d.Path(name))
	if err != nil {
		return err
	}
	if d.Masks == nil {
		d.Masks = map[string][]Mask{}
	}
	// One value may be the end of another.
	slices.SortStableFunc(values, func(a, b linkValue) int { return len(b.value) - len(a.value) })
	for _, v := range values {
		for _, m := range v.masks(executable) {
			copy(executable[m.Offset:], strings.Repeat("*", m.Length))
			d.Masks[name] = append(d.Masks[name], m)
		}
	}
	// It is a new file, in case the old is a link to one that is still in use.
	if err := os.Remove(d.Path(name)); err != nil {
		return err
	}
	return os.WriteFile(d.Path(name), executable, 0o777)
}

// Executable returns the path of a stored executable that is to be run. If it
// was linked with -X, that is a copy in dir, with the values put back from the
// present GOFLAGS and build flags.
func (r *Run) Executable(name, dir, goflags string, flags []string) (string, error) {
	if len(r.Masks[name]) == 0 {
		return r.Path(name), nil
	}
	executable, err := r.ReadFile(name)
	if err != nil {
		return "", err
	}
	values := linkValues(slices.Concat(words(goflags), flags)...)
	slices.Reverse(values) // the last flag wins
	for _, m := range r.Masks[name] {
		if m.Offset < 0 || m.Offset > len(executable) {
			return "", fmt.Errorf("the run in %s has a damaged %s; record it again", r.Dir, manifestName)
		}
		i := slices.IndexFunc(values, func(v linkValue) bool { return v.variable == m.Variable && len(v.spelling(m.Quoted)) == m.Length })
		if i < 0 {
			return "", fmt.Errorf("the saved build was linked with -X %s, whose value is not stored; give the same --ldflags again", m.Variable)
		}
		copy(executable[m.Offset:], values[i].spelling(m.Quoted))
	}
	path := filepath.Join(dir, r.ID+"-"+filepath.Base(name))
	return path, os.WriteFile(path, executable, 0o700)
}
