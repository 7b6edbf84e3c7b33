package version

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// An extra is something that the working tree gives the build and a clean
// checkout lacks. It is left out whole, or borrowed whole.
type extra struct {
	files  []string
	vendor string // or else a vendor directory, which a flag leaves out
}

// maxTrials bounds the builds that are spent on finding which extras are needed.
// With more extras than that, they are all borrowed or none is.
const maxTrials = 12

// moduleFiles returns the files that say what the modules in use are, each with its checksums.
func (b *builder) moduleFiles() [][]string {
	var files [][]string
	physical := b.checkout.spelling.physical
	if mod := b.head.Env.GOMOD; filepath.Base(mod) == "go.mod" {
		files = append(files, []string{physical(mod), physical(filepath.Join(filepath.Dir(mod), "go.sum"))})
	}
	// A workspace that the environment names applies to any checkout.
	if work := b.head.Env.GOWORK; filepath.IsAbs(work) && os.Getenv("GOWORK") != work {
		files = append(files, []string{physical(work), physical(work + ".sum")})
	}
	return files
}

// vendorDir returns the vendor directory in use, if the commit lacks it, or "".
func (b *builder) vendorDir() string {
	top := b.head.Env.GOWORK
	if !filepath.IsAbs(top) {
		top = b.head.Env.GOMOD
	}
	dir := b.checkout.spelling.physical(filepath.Join(filepath.Dir(top), "vendor"))
	if !b.lacks(filepath.Join(dir, "modules.txt")) {
		return ""
	}
	return dir
}

// lacks reports whether a file of the repository's working tree is not in the commit.
func (b *builder) lacks(path string) bool {
	return source.Within(b.checkout.root, path) && exists(path) && !b.checkout.holds(path)
}

// restoreModuleFiles treats an untracked go.mod, go.work or vendor directory like
// an ignored one, since nothing may build without it. So too the link by which
// the user came to this directory.
func (b *builder) restoreModuleFiles() {
	c := b.checkout
	paths := append(slices.Concat(b.moduleFiles()...), b.vendorDir())
	for dir := b.head.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if link := filepath.Join(c.spelling.physical(filepath.Dir(dir)), filepath.Base(dir)); linkTarget(link) != "" {
			paths = append(paths, link)
		}
	}
	restored := pathSet{}
	for _, path := range paths {
		if b.lacks(path) {
			restored[path], c.unversioned[path] = true, true
		}
	}
	maps.DeleteFunc(c.files, func(path string, data []byte) bool { return data == nil && restored.holder(path) != "" })
	if vendor := b.vendorDir(); vendor != "" {
		// It may list other versions than the commit's go.mod, and then nothing could be listed.
		b.flags = []string{withoutVendor}
	}
}

const withoutVendor = "-mod=readonly"

// extras returns what the build reads that is not in the commit.
func (b *builder) extras() []extra {
	c := b.checkout
	groups := map[string][]string{}
	for _, pair := range b.moduleFiles() {
		for _, path := range pair {
			if b.lacks(path) {
				groups[pair[0]] = append(groups[pair[0]], path)
			}
		}
	}
	for _, pkg := range b.packages {
		names := pkg.Files
		if pkg.Name == "main" {
			names = append(slices.Clip(names), profileName)
		}
		for _, name := range names {
			path := absolute(pkg.Dir, name)
			group := c.unversioned.holder(path)
			if group == "" || !b.lacks(path) {
				continue
			}
			// Generators leave many files, which a project needs together or not at all.
			if isGenerated(path) {
				group = "generated"
			} else if group == path && filepath.Ext(path) != ".go" && name != profileName {
				group = filepath.Dir(path)
			}
			groups[group] = append(groups[group], path)
		}
	}
	var extras []extra
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[group])
		extras = append(extras, extra{files: slices.Compact(groups[group])})
	}
	if dir := b.vendorDir(); dir != "" {
		extras = append(extras, extra{vendor: dir})
	}
	return extras
}

func isGenerated(path string) bool {
	if !strings.HasSuffix(path, ".go") {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

// omitUnversioned leaves out of the build every extra that it can do without.
func (b *builder) omitUnversioned(ctx context.Context) error {
	extras := b.extras()
	if len(extras) == 0 {
		return nil
	}
	c := b.checkout
	omitted, borrowed := b.choose(ctx, extras)
	b.flags = nil
	var leftOut, taken []string
	for _, e := range omitted {
		for _, path := range e.files {
			c.files[path] = nil
		}
		if leftOut = append(leftOut, e.files...); e.vendor != "" {
			leftOut, b.flags = append(leftOut, e.vendor), []string{withoutVendor}
		}
	}
	for _, e := range borrowed {
		if taken = append(taken, e.files...); e.vendor != "" {
			taken = append(taken, e.vendor)
		}
	}
	if len(taken) > 0 {
		b.warn("base-borrows", "%s does not build without files that git does not hold, so it takes them from the working tree: %s. "+
			"A change in those is not compared.", b.Name, b.describe(taken...))
	}
	if len(leftOut) > 0 {
		b.warn("base-omits", "The working tree is built with files that git does not hold, and %s is built without them: %s.", b.Name, b.describe(leftOut...))
	}
	return b.arrange(ctx)
}

// choose omits each extra that breaks no more packages than are broken with all of them.
func (b *builder) choose(ctx context.Context, extras []extra) (omitted, borrowed []extra) {
	withNone := b.broken(ctx, extras)
	if withNone == 0 {
		return extras, nil
	}
	withAll := b.broken(ctx, nil)
	if len(extras) == 1 || len(extras) > maxTrials {
		if withNone <= withAll {
			return extras, nil
		}
		return nil, extras
	}
	fewest := withAll
	for _, e := range extras {
		if n := b.broken(ctx, append(slices.Clip(omitted), e)); n <= fewest {
			omitted, fewest = append(omitted, e), n
		} else {
			borrowed = append(borrowed, e)
		}
	}
	return omitted, borrowed
}

// broken counts the packages that do not compile without some extras.
func (b *builder) broken(ctx context.Context, omitted []extra) int {
	tool := b.Tool
	// A profile decides nothing here, and has the standard library compiled again.
	tool.Flags = append(slices.Clip(b.head.Flags), "-pgo=off")
	hidden := gotool.Overlay{}
	for _, e := range omitted {
		for _, path := range e.files {
			hidden[b.Place(b.checkout.spelling.logical(path))] = nil
		}
		if e.vendor != "" {
			tool = tool.WithFlags(withoutVendor)
		}
	}
	n, err := tool.WithOverlay(hidden).CountBroken(ctx, b.placed()...)
	if err != nil {
		return math.MaxInt
	}
	return n
}
