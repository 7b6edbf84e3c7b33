package explain

import (
	"context"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/query"
)

// A selection is the code that was asked about.
type selection struct {
	patterns []string // for the go command
	parts    []part
	function func(string) bool // from --func; nil for all
}

// A part is a package, or one file, line or function of it.
type part struct {
	pkg      *gotool.Package
	file     string
	line     int
	function string // as in "T.M"
}

func newSelection(ctx context.Context, tool gotool.Tool, targets []string, function string) (*selection, error) {
	s := &selection{}
	if function != "" {
		var err error
		if s.function, err = query.Matcher(function); err != nil {
			return nil, fmt.Errorf("--func: %w", err)
		}
	}
	if len(targets) == 0 {
		targets = []string{"."}
	}
	for _, target := range targets {
		if err := s.add(ctx, tool, target); err != nil {
			return nil, err
		}
	}
	slices.Sort(s.patterns)
	s.patterns = slices.Compact(s.patterns)
	return s, nil
}

// include adds the same part of each package that a pattern matches.
func (s *selection) include(ctx context.Context, tool gotool.Tool, pattern string, p part) error {
	packages, err := tool.List(ctx, pattern)
	if err != nil {
		return err
	}
	for _, p.pkg = range packages {
		s.parts = append(s.parts, p)
	}
	s.patterns = append(s.patterns, pattern)
	return nil
}

func (s *selection) add(ctx context.Context, tool gotool.Tool, target string) error {
	include := func(pattern string, p part) error { return s.include(ctx, tool, pattern, p) }
	if file, line, ok := cutFile(target); ok {
		return s.addFile(ctx, tool, file, line)
	}
	notPackage := include(target, part{})
	if notPackage == nil || strings.Contains(target, "...") {
		return notPackage
	}
	// Both a path and a method's name may have dots, as in gopkg.in/yaml.v3.Node.Decode.
	for i := strings.LastIndexByte(target, '/') + 1; i < len(target); i++ {
		if target[i] == '.' && i > 0 && isFunctionName(target[i+1:]) && include(target[:i], part{function: plainName(target[i+1:])}) == nil {
			return nil
		}
	}
	if !isFunctionName(target) {
		return notPackage
	}
	// A bare name narrows the packages before it, or else the one here.
	if len(s.parts) == 0 && include(".", part{}) != nil {
		return notPackage
	}
	for i, p := range s.parts {
		if p.function = plainName(target); s.parts[i].function == "" {
			s.parts[i] = p
		} else {
			s.parts = append(s.parts, p)
		}
	}
	return nil
}

// cutFile recognises FILE.go and FILE.go:LINE.
func cutFile(target string) (file string, line int, ok bool) {
	if i := strings.LastIndex(target, ".go:"); i >= 0 {
		digits, _, _ := strings.Cut(target[i+len(".go:"):], ":")
		line, err := strconv.Atoi(digits)
		return target[:i+len(".go")], line, err == nil
	}
	return target, 0, strings.HasSuffix(target, ".go")
}

// addFile compiles a file with the rest of its package, or alone if it has
// none, as when its build tag is "ignore" or there is no module.
func (s *selection) addFile(ctx context.Context, tool gotool.Tool, file string, line int) error {
	pattern := file
	if !filepath.IsAbs(file) {
		file = filepath.Join(tool.Dir, file)
	}
	if _, err := os.Stat(file); err != nil {
		return err
	}
	packages, err := tool.List(ctx, filepath.Dir(file))
	if err == nil && slices.Contains(slices.Concat(packages[0].Files(), packages[0].TestFiles()), file) {
		pattern = packages[0].ImportPath
	} else if packages, err = tool.List(ctx, pattern); err != nil {
		return err
	}
	s.patterns = append(s.patterns, pattern)
	s.parts = append(s.parts, part{pkg: packages[0], file: filepath.ToSlash(file), line: line})
	return nil
}

// plainName turns "(*T).M" into "T.M".
func plainName(function string) string {
	return strings.NewReplacer("(", "", "*", "", ")", "").Replace(function)
}

func isFunctionName(name string) bool {
	first, second, isMethod := strings.Cut(plainName(name), ".")
	return token.IsIdentifier(first) && (!isMethod || token.IsIdentifier(second))
}

// has reports whether some lines of a function, or a type, were asked about.
func (s *selection) has(importPath, file, name string, firstLine, lastLine int) bool {
	if s.function != nil && !s.function(name) && !s.function(plainName(name)) {
		return false
	}
	return slices.ContainsFunc(s.parts, func(p part) bool {
		return p.pkg.ImportPath == importPath && (p.file == "" || p.file == file) &&
			(p.line == 0 || firstLine <= p.line && p.line <= lastLine) &&
			(p.function == "" || strings.HasSuffix("."+plainName(name), "."+p.function))
	})
}

// narrowsByName reports whether only some functions were asked about.
func (s *selection) narrowsByName() bool {
	return s.function != nil || slices.ContainsFunc(s.parts, func(p part) bool { return p.function != "" })
}

// files maps the name of each Go file of the packages to its package's import path.
func (s *selection) files(tests bool) map[string]string {
	files := map[string]string{}
	for _, p := range s.parts {
		names := p.pkg.Files()
		if tests {
			names = append(names, p.pkg.TestFiles()...)
		}
		for _, name := range names {
			files[filepath.ToSlash(name)] = p.pkg.ImportPath
		}
	}
	return files
}
