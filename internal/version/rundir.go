package version

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A lazyTree is a copy that is made when it is first needed.
type lazyTree struct {
	sync.Mutex
	tree *tree
}

// RunDir returns the directory in which a package's tests, or a program, must run
// to see this version's files. They open those for themselves, past any overlay,
// and by any relative path, so it is in a copy if any data file differs.
func (v *Version) RunDir(ctx context.Context, dir string) (string, error) {
	switch {
	case v.built != nil && !anyData(v.laid):
		return v.Place(dir), nil
	case v.built == nil && !v.dataDiffers() && exists(dir):
		return dir, nil
	case v.Scratch == "":
		return "", errors.New("a version with other data files than the working tree's needs a scratch directory")
	}
	v.run.Lock()
	defer v.run.Unlock()
	if v.run.tree == nil {
		tree, err := v.copy(ctx)
		if err != nil {
			return "", fmt.Errorf("copying %s: %w", v.Name, err)
		}
		v.run.tree = tree
	}
	return v.run.tree.place(dir), v.run.tree.mkdir(dir)
}

func (v *Version) dataDiffers() bool {
	return anyData(v.laid) || v.checkout != nil && anyData(v.checkout.files)
}

// anyData reports whether a running program might notice one of these differences from the disk.
func anyData(files gotool.Overlay) bool {
	besideCode := map[string]bool{}
	for path, data := range files {
		dir, name := filepath.Split(path)
		switch {
		case inTestdata(path):
			return true
		case strings.HasSuffix(name, ".go"), slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum", profileName}, name):
			continue
		case data != nil:
			return true
		}
		// Old code cannot name a new file, and could only find it by listing its
		// directory. That is done with directories of data, and not of code.
		if _, known := besideCode[dir]; !known {
			besideCode[dir] = holdsCode(dir)
		}
		if !besideCode[dir] {
			return true
		}
	}
	return false
}

func inTestdata(path string) bool {
	return slices.Contains(strings.Split(path, string(filepath.Separator)), "testdata")
}

func holdsCode(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), ".go") || e.Name() == "go.mod" || e.Name() == ".git"
	})
}

// asOnDisk describes the working tree itself as a checkout, for copying. Outside
// git it takes the workspace or the module for the whole.
func (v *Version) asOnDisk(ctx context.Context) (*checkout, error) {
	c := &checkout{unversioned: pathSet{}}
	c.spelling.addAncestors(v.Tool.Dir)
	repo, err := findRepository(ctx, v.Tool.Dir)
	if err != nil {
		c.root = v.Tool.Dir
		for _, file := range []string{v.Tool.Env.GOMOD, v.Tool.Env.GOWORK} {
			if strings.HasPrefix(filepath.Base(file), "go.") && source.Within(filepath.Dir(file), c.root) {
				c.root = filepath.Dir(file)
			}
		}
		c.root = c.spelling.physical(c.root)
		return c, context.Cause(ctx)
	}
	c.root = repo.root
	ignored, err := repo.ignored(ctx)
	for _, path := range ignored {
		c.unversioned[path] = true
	}
	return c, err
}
