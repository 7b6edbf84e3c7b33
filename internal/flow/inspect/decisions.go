package inspect

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/collect/compiler"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/recording/locate"
)

// compilerLogs returns the log for each file: the run's own if that covers it,
// or else a new one, if the file is the user's and is as it was profiled.
func (s *Session) compilerLogs(ctx context.Context, files []*locate.File) map[*locate.File]*optlog.Log {
	logs := map[*locate.File]*optlog.Log{}
	byModule := map[string][]*locate.File{}
	for _, file := range files {
		if file.Origin == locate.Stored && s.sampled.Compiler.Covers(file.Path) {
			logs[file] = s.sampled.Compiler
		} else if root := moduleRoot(file.Path); root != "" && s.sampled.Sources.Editable(file) && (file.Origin != locate.Stored || !file.EditedSince(s.recorded())) {
			byModule[root] = append(byModule[root], file)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byModule)) {
		s.progress.Step("asking the compiler about %s", root)
		log, err := s.compile(ctx, root, byModule[root])
		if err != nil {
			firstLines, _, _ := strings.Cut(err.Error(), "\nMend")
			s.warn(finding.Warningf("no-decisions", "The compiler's decisions are not shown: %s", firstLines))
		}
		for _, file := range byModule[root] {
			logs[file] = log
		}
	}
	return logs
}

func moduleRoot(file string) string {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

func (s *Session) compile(ctx context.Context, root string, files []*locate.File) (*optlog.Log, error) {
	tool, err := gotool.Find(ctx, root, s.sampled.BuildFlags)
	if err != nil {
		return nil, err
	}
	var dirs []string
	var options compiler.Options
	for _, file := range files {
		dirs = append(dirs, filepath.Dir(file.Path))
		options.Tests = options.Tests || strings.HasSuffix(file.Path, "_test.go")
	}
	slices.Sort(dirs)
	raw, err := compiler.Log(ctx, tool, slices.Compact(dirs), options)
	if err != nil {
		return nil, err
	}
	return optlog.Read(bytes.NewReader(raw))
}
