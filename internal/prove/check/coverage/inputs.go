package coverage

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/version"
)

// inputs are the changed files, sorted by what the build makes of them.
type inputs struct {
	base, head *version.Version
	packages   []*changedPackage
	unseen     map[check.Cause][]string

	parsed map[string]*file // of the head
	all    []*listing       // see workspace
}

// A changedPackage holds the changed Go files that are built, in each version.
type changedPackage struct {
	listing       *listing // of the head
	before, after []*file
}

func findInputs(ctx context.Context, base, head *version.Version) (*inputs, error) {
	changed := slices.DeleteFunc(version.Changed(base, head), func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	in := &inputs{base: base, head: head, unseen: map[check.Cause][]string{}, parsed: map[string]*file{}}

	dirs := map[string]bool{}
	goFiles := map[string][]string{} // by directory
	for _, name := range changed {
		for _, dir := range in.enclosing(name) {
			dirs[dir] = true
		}
	}
	before, err := listDirs(ctx, base, slices.Sorted(maps.Keys(dirs)))
	if err != nil {
		return nil, err
	}
	after, err := listDirs(ctx, head, slices.Sorted(maps.Keys(dirs)))
	if err != nil {
		return nil, err
	}
	for _, name := range changed {
		dir := filepath.Dir(name)
		embeds := func(dir string) bool { return before[dir].embeds(dir, name) || after[dir].embeds(dir, name) }
		switch {
		case slices.ContainsFunc(in.enclosing(name), embeds):
			in.cannotSee(NotGo, name)
		case filepath.Ext(name) == ".go":
			goFiles[dir] = append(goFiles[dir], name)
		default:
			if err := in.addOther(ctx, name, before[dir], after[dir]); err != nil {
				return nil, err
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(goFiles)) {
		if err := in.addPackage(goFiles[dir], before[dir], after[dir]); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (in *inputs) cannotSee(cause check.Cause, name string) {
	in.unseen[cause] = append(in.unseen[cause], name)
}

// enclosing returns the directories of the packages that could embed a file:
// its own, and those above it in its module.
func (in *inputs) enclosing(name string) []string {
	dirs := []string{filepath.Dir(name)}
	for dir := dirs[0]; dir != filepath.Dir(dir); dirs = append(dirs, dir) {
		if in.head.Has(filepath.Join(dir, "go.mod")) {
			return dirs
		}
		dir = filepath.Dir(dir)
	}
	return dirs[:1]
}

// hidden reports whether "./..." leaves a file out, as it does test data.
func (in *inputs) hidden(name string) bool {
	dirs := in.enclosing(name)
	rel, _ := filepath.Rel(dirs[len(dirs)-1], name)
	return slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), func(part string) bool {
		return part == "testdata" || strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")
	})
}

// addPackage sorts the changed Go files of one directory.
func (in *inputs) addPackage(names []string, before, after *listing) error {
	pkg := &changedPackage{listing: after}
	var old, current []*file // whether they are built or not
	for _, name := range names {
		// A file of the base that does not parse is as good as absent.
		if f, err := readFile(in.base, name); err == nil {
			old = append(old, f)
			if before.compiles(name) {
				pkg.before = append(pkg.before, f)
			}
		}
		f, err := in.parse(name)
		if err != nil && after.compiles(name) && !in.hidden(name) {
			return err
		}
		if err == nil {
			current = append(current, f)
			if after.compiles(name) {
				pkg.after = append(pkg.after, f)
			}
		}
	}
	in.packages = append(in.packages, pkg)

	for _, f := range pkg.after {
		if code := f.preamble(); code != "" && !slices.ContainsFunc(old, func(was *file) bool { return was.preamble() == code }) {
			in.cannotSee(NotGo, f.path)
		}
	}
	in.addUnbuilt(current, pkg.after, old)
	in.addUnbuilt(old, pkg.before, current)
	return nil
}

// addUnbuilt notes the files of one version that are not built, unless the
// other version has the same tokens.
func (in *inputs) addUnbuilt(files, built, others []*file) {
	for _, f := range files {
		if slices.Contains(built, f) || f.ignored() || in.hidden(f.path) {
			continue
		}
		tokens := join(f.tokens)
		if !slices.ContainsFunc(others, func(other *file) bool { return join(other.tokens) == tokens }) {
			in.cannotSee(NotBuilt, f.path)
		}
	}
}

// addOther sorts a changed file that is neither Go nor embedded.
func (in *inputs) addOther(ctx context.Context, name string, before, after *listing) error {
	file := filepath.Base(name)
	switch {
	case in.hidden(name):
	case slices.Contains(before.foreign(), file) || slices.Contains(after.foreign(), file):
		in.cannotSee(NotGo, name)
	case slices.Contains(before.IgnoredOtherFiles, file) || slices.Contains(after.IgnoredOtherFiles, file):
		in.cannotSee(NotBuilt, name)
	case file == "go.mod" || file == "go.work":
		if in.selectsOtherCode(name) {
			in.cannotSee(NotGo, name)
		}
	case gotool.ForCCompiler(name):
		// C and assembly can include a file from any directory.
		all, err := in.workspace(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(all, func(l *listing) bool { return len(l.CgoFiles)+len(l.SFiles) > 0 }) {
			in.cannotSee(NotGo, name)
		}
	}
	return nil
}

// selectsOtherCode reports whether a go.mod or go.work file changes what
// unchanged lines do. Requiring a module or ceasing to does not: the lines that
// use it have changed too.
func (in *inputs) selectsOtherCode(name string) bool {
	before, old := readSettings(in.base, name)
	after, current := readSettings(in.head, name)
	if before == nil || after == nil {
		return false
	}
	for module, was := range old {
		if now, ok := current[module]; ok && now != was {
			return true
		}
	}
	return !maps.Equal(before, after)
}

// readSettings returns the lines of a go.mod or go.work file that bear on
// behaviour, and the version of each module that it requires.
func readSettings(v *version.Version, name string) (settings map[string]bool, required map[string]string) {
	text, err := v.ReadFile(name)
	if err != nil {
		return nil, nil
	}
	parsed, err := modfile.ParseLax(name, text, nil)
	if err != nil {
		return nil, nil
	}
	settings, required = map[string]bool{}, map[string]string{}
	for _, r := range parsed.Require {
		required[r.Mod.Path] = r.Mod.Version
	}
	add := func(words []string) {
		if slices.Contains([]string{"go", "godebug", "replace", "use"}, words[0]) {
			settings[strings.Join(words, " ")] = true
		}
	}
	for _, stmt := range parsed.Syntax.Stmt {
		switch stmt := stmt.(type) {
		case *modfile.Line:
			add(stmt.Token)
		case *modfile.LineBlock:
			for _, line := range stmt.Line {
				add(slices.Concat(stmt.Token, line.Token))
			}
		}
	}
	return settings, required
}

func readFile(v *version.Version, name string) (*file, error) {
	text, err := v.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parseFile(name, text)
}

// parse returns a file of the head, and always the same one for a name.
func (in *inputs) parse(name string) (*file, error) {
	if f := in.parsed[name]; f != nil {
		return f, nil
	}
	f, err := readFile(in.head, name)
	if err != nil {
		return nil, err
	}
	f.optional = in.hidden(name)
	in.parsed[name] = f
	return f, nil
}

// parseAll returns the files of one of the head's packages.
func (in *inputs) parseAll(pkg *listing) ([]*file, error) {
	var files []*file
	for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
		name = filepath.Join(pkg.Dir, name)
		f, err := in.parse(name)
		if err == nil {
			files = append(files, f)
		} else if !in.hidden(name) {
			return nil, err
		}
	}
	return files, nil
}

// workspace lists all the head's own packages. Few changes need that, and its
// cost grows with the repository.
func (in *inputs) workspace(ctx context.Context) (_ []*listing, err error) {
	if in.all == nil {
		in.all, err = list(ctx, in.head, "work")
	}
	return in.all, err
}
