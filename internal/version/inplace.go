package version

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/whet/whet/internal/gotool"
)

// needsCopy reports whether the build would read, past the overlay, something
// that differs between the checkout and the working tree.
func (b *builder) needsCopy() bool {
	c := b.checkout
	native := slices.ContainsFunc(b.packages, func(pkg gotool.Inputs) bool { return pkg.Native })
	changed := pathSet{}
	for path, data := range c.files {
		changed.addWithAncestors(path)
		// An overlay holds only regular files.
		if c.entries[path].mode == linkMode {
			return true
		}
		// The directory lib has become a file or a link: lib is hidden, and lib/a.go is not.
		if _, replaced := c.files[filepath.Dir(path)]; replaced {
			return true
		}
		// The C compiler and the assembler open what they include for themselves.
		if native && gotool.ForCCompiler(path) {
			return true
		}
		// The go command itself reads the list of vendored modules from disk.
		if data != nil && filepath.Base(path) == "modules.txt" && filepath.Base(filepath.Dir(path)) == "vendor" {
			return true
		}
		// It picks a toolchain before it reads the overlay.
		if data != nil && b.selectsToolchain(path) && toolchainDiffers(path, data) {
			return true
		}
	}
	for _, pkg := range b.packages {
		// It finds and reads a main package's profile on disk.
		if pkg.Name == "main" && changed[filepath.Join(pkg.Dir, profileName)] {
			return true
		}
		// It runs the assembler and cgo in the package's directory.
		if pkg.Native && !isDir(pkg.Dir) {
			return true
		}
	}
	// Through a link a.go -> ../shared/a.go, the overlay of shared/a.go is not seen.
	for path, e := range c.entries {
		if e.mode == linkMode && changed[linkTarget(path)] {
			return true
		}
	}
	// Code that asks for its own file's name finds the testdata of the tree that it was built in.
	return b.dataDiffers() && slices.ContainsFunc(b.packages, b.locatesItself)
}

// profileName is the file in a main package that turns on profile-guided optimisation.
const profileName = "default.pgo"

// linkTarget returns the path that a symbolic link holds, made absolute, or "".
func linkTarget(link string) string {
	target, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	return absolute(filepath.Dir(link), target)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (b *builder) selectsToolchain(path string) bool {
	path = b.checkout.spelling.logical(path)
	return path == b.head.Env.GOMOD || path == b.head.Env.GOWORK
}

// toolchainDiffers compares the go and toolchain lines of a go.mod or go.work with those on disk.
func toolchainDiffers(path string, old []byte) bool {
	lines := func(data []byte) (found []string) {
		file, err := modfile.ParseLax(path, data, nil)
		if err != nil {
			return nil
		}
		for _, statement := range file.Syntax.Stmt {
			if line, ok := statement.(*modfile.Line); ok && (line.Token[0] == "go" || line.Token[0] == "toolchain") {
				found = append(found, line.Token...)
			}
		}
		return found
	}
	now, _ := os.ReadFile(path) // a missing file has neither line
	return !slices.Equal(lines(old), lines(now))
}

func (b *builder) locatesItself(pkg gotool.Inputs) bool {
	return slices.ContainsFunc(pkg.Files, func(name string) bool {
		if !strings.HasSuffix(name, ".go") {
			return false
		}
		text, _ := b.checkout.files.ReadFile(filepath.Join(pkg.Dir, name))
		return bytes.Contains(text, []byte("runtime.Caller(0)"))
	})
}

// digest sums up the files as they are on disk.
func digest(paths []string) []byte {
	sum := sha256.New()
	for _, path := range paths {
		text, _ := os.ReadFile(path) // it may have been removed
		fmt.Fprintf(sum, "%s %x\n", path, sha256.Sum256(text))
	}
	return sum.Sum(nil)
}
