package verdicts

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
)

var keep = flag.String("layouts", "", "keep the linked layouts in this `directory`, for the next run")

// Linking takes longer than measuring, so trials draw on one pool of layouts.
const poolSize = 48

type layouts struct{ base, head []string }

func link(b *testing.B) layouts {
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	side := func(tag string) (paths []string) {
		tool, err := gotool.Find(b.Context(), "testdata/suite", []string{"-tags=" + tag})
		must(b, err)
		packages, err := tool.List(b.Context(), ".")
		must(b, err)
		build := benchmark.Tests(tool, packages[0], dir)
		for i := range poolSize {
			path := filepath.Join(dir, gotool.Executable(fmt.Sprint(tag, i)))
			if _, err := os.Stat(path); err != nil {
				linked, err := build.Layout(b.Context(), i)
				must(b, err)
				must(b, os.Rename(linked, path))
			}
			paths = append(paths, path)
		}
		return paths
	}
	return layouts{side("base"), side("moved")}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (l layouts) shuffled() layouts {
	l = layouts{slices.Clone(l.base), slices.Clone(l.head)}
	for _, paths := range [][]string{l.base, l.head} {
		rand.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	}
	return l
}

func (l layouts) builds() (base, head *benchmark.Build) {
	return benchmark.Prebuilt("", l.base...), benchmark.Prebuilt("", l.head...)
}
