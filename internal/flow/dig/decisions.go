package dig

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/collect/compiler"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/recording/locate"
)

// Logs holds the compiler's log for each of some files, or nil where there is none.
type Logs map[*locate.File]*optlog.Log

// compilerLogs returns the log for each file: the run's own if that covers it,
// or else a new one, if the file is the user's and is as it was profiled.
func (s *Session) compilerLogs(ctx context.Context, files []*locate.File) Logs {
	logs := s.request.Logs
	if logs == nil {
		logs = Logs{}
	}
	if files = slices.DeleteFunc(files, func(file *locate.File) bool { _, known := logs[file]; return known }); len(files) == 0 {
		return logs
	}
	stored, err := s.sampled.First.CompilerLog()
	if err != nil {
		s.warn(finding.Warningf("no-decisions", "The run's own log of the compiler's decisions cannot be read: %v.", err))
	}
	byModule := map[string][]*locate.File{}
	for _, file := range files {
		if file.Origin == locate.Stored && stored.Covers(file.Path) {
			logs[file] = stored
		} else if root := locate.ModuleRoot(file.Path); root != "" && s.finder.Editable(file) && (file.Origin != locate.Stored || !file.EditedSince(s.recorded())) {
			byModule[root] = append(byModule[root], file)
		} else {
			logs[file] = nil
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byModule)) {
		s.progress.Step("asking the compiler about %s", root)
		log, err := s.compile(ctx, root, byModule[root])
		if err != nil {
			firstLines, _, _ := strings.Cut(err.Error(), "\nMend")
			s.warn(finding.Warningf("no-decisions", "The compiler's decisions are not shown: %s", firstLines))
		}
		if ctx.Err() != nil {
			break
		}
		for _, file := range byModule[root] {
			logs[file] = log
		}
	}
	return logs
}

func (s *Session) compile(ctx context.Context, root string, files []*locate.File) (*optlog.Log, error) {
	// A run may be someone else's, and flags such as -toolexec would run their commands.
	var flags []string
	if run := s.sampled.First.Run; run != nil {
		flags = slices.DeleteFunc(slices.Clone(run.Flags), func(flag string) bool { return !strings.HasPrefix(flag, "-tags=") })
	}
	tool, err := gotool.Find(ctx, root, flags)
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
