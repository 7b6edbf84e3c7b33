package coverage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/version"
)

// A listing is what "go list" says of a package's files.
type listing struct {
	Dir, ImportPath string // Dir is in the working tree
	Imports         []string

	GoFiles, CgoFiles, EmbedFiles, IgnoredOtherFiles            []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles []string
}

const listingFields = "Dir,ImportPath,Imports,GoFiles,CgoFiles,EmbedFiles,IgnoredOtherFiles,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SysoFiles"

func (l *listing) compiles(name string) bool {
	return slices.Contains(l.GoFiles, filepath.Base(name)) || slices.Contains(l.CgoFiles, filepath.Base(name))
}

func (l *listing) embeds(dir, name string) bool {
	return slices.ContainsFunc(l.EmbedFiles, func(embedded string) bool { return filepath.Join(dir, embedded) == name })
}

func (l *listing) foreign() []string {
	return slices.Concat(l.CFiles, l.CXXFiles, l.MFiles, l.HFiles, l.FFiles, l.SFiles, l.SysoFiles)
}

// listDirs returns a listing for each directory, which is empty if the build
// has no package there.
func listDirs(ctx context.Context, v *version.Version, dirs []string) (map[string]*listing, error) {
	byDir := map[string]*listing{}
	args := []string{"-find"}
	for _, dir := range dirs {
		byDir[dir] = &listing{Dir: dir}
		args = append(args, v.Place(dir))
	}
	if len(dirs) == 0 {
		return byDir, nil
	}
	listings, err := list(ctx, v, args...)
	for _, l := range listings {
		byDir[l.Dir] = l
	}
	return byDir, err
}

func list(ctx context.Context, v *version.Version, args ...string) ([]*listing, error) {
	out, err := v.Tool.Output(ctx, "list", append([]string{"-e", "-json=" + listingFields}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the changed packages: %w", err)
	}
	var listings []*listing
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		l := new(listing)
		if err := decoder.Decode(l); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		l.Dir = v.Origin(l.Dir)
		listings = append(listings, l)
	}
	return listings, nil
}
