package fix

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/unit"
)

// A coverage says whether each block of statements ran. It describes the user's
// own files, because the cover tool ignores overlays: what is asked is whether
// the lines that a patch replaces were run. It is nil if there were no checks.
type coverage map[rewrite.Span]bool

// read adds a coverage profile.
func (c coverage) read(file string, w *workspace) error {
	profiles, err := cover.ParseProfiles(file)
	for _, profile := range profiles {
		name := profile.FileName
		if pkg := w.find(path.Dir(name)); pkg != nil {
			name = filepath.Join(pkg.Dir, path.Base(name))
		}
		for _, b := range profile.Blocks {
			span := rewrite.Span{File: name, First: b.StartLine, Last: b.EndLine}
			c[span] = c[span] || b.Count > 0
		}
	}
	return err
}

// count returns how many of the lines hold statements, and how many of those ran.
func (c coverage) count(spans []rewrite.Span) (ran, total int) {
	for _, span := range spans {
		for line := span.First; line <= span.Last; line++ {
			isCode, wasRun := false, false
			for block, covered := range c {
				if block.Contains(span.File, line) {
					isCode, wasRun = true, wasRun || covered
				}
			}
			if isCode {
				total++
			}
			if wasRun {
				ran++
			}
		}
	}
	return ran, total
}

func (c coverage) exercised(spans []rewrite.Span) string {
	switch ran, total := c.count(spans); {
	case total == 0 && c != nil:
		return "unknown"
	case ran == 0:
		return "none"
	case ran < total:
		return "some"
	}
	return "all"
}

// describeChecks says what a patch that passed was checked against, and returns
// the coverage of those checks together.
func (l *lab) describeChecks(ctx context.Context, p rewrite.Patch) ([]string, coverage, error) {
	l.Progress.Step("finding which changed lines the checks run")
	var checks []string
	covered, changed := make(coverage), p.Changed()
	tool := l.Tool.WithFlags("-cover", "-coverpkg="+strings.Join(l.workspace.changed(p), ","))
	lines := func(c coverage) string {
		ran, total := c.count(changed)
		return fmt.Sprintf("%d of the %s", ran, unit.Plural(total, "changed line"))
	}

	tested, err := l.suite.learn(ctx, l.workspace.tested(p))
	if err != nil {
		return nil, nil, err
	}
	passed := l.suite.passed(tested)
	prog, _ := l.subject.(*program)
	// Running a line checks nothing if the results are not compared.
	comparesOutput := prog != nil && !prog.leeways[partStdout].any
	if passed == 0 && !comparesOutput && l.Load == nil {
		covered = nil
	}
	if passed == 0 {
		checks = append(checks, "No passing test depends on the changed code.")
	} else if err := l.coverTests(ctx, tool, tested, covered); err != nil || covered.exercised(changed) == "unknown" {
		checks = append(checks, fmt.Sprintf("Tests pass as before (%d); coverage cannot tell whether they run the changed lines.", passed))
	} else {
		checks = append(checks, fmt.Sprintf("Tests pass as before (%d), and run %s.", passed, lines(covered)))
	}

	if s, ok := l.subject.(*server); ok {
		checks = append(checks, s.check())
	}
	if prog != nil {
		check := fmt.Sprintf("The program's %s are unchanged", prose(prog.compared()))
		if len(prog.compared()) == 1 {
			check = strings.Replace(check, " are ", " is ", 1)
		}
		if comparesOutput && covered.exercised(changed) != "all" && l.coverProgram(ctx, prog, p, covered) == nil && covered.exercised(changed) != "unknown" {
			check += fmt.Sprintf("; with its run, the checks reach %s", lines(covered))
		}
		checks = append(checks, check+".")
	}
	return checks, covered, context.Cause(ctx)
}

func (l *lab) coverTests(ctx context.Context, tool gotool.Tool, packages []string, into coverage) error {
	for _, group := range l.suite.groups(packages) {
		file := filepath.Join(l.scratch, "tests.cover")
		if _, err := l.suite.run(ctx, tool, group, "-coverprofile="+file); err != nil {
			return err
		}
		if err := into.read(file, l.workspace); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) coverProgram(ctx context.Context, prog *program, p rewrite.Patch, into coverage) error {
	dir, err := os.MkdirTemp(l.scratch, "cover")
	if err != nil {
		return err
	}
	// Only an instrumented main package writes the counters out.
	packages := append(l.workspace.changed(p), prog.pkg.ImportPath)
	binary, file := filepath.Join(dir, gotool.Executable(prog.pkg.ProgramName())), filepath.Join(dir, "program.cover")
	tool := l.Tool.WithFlags("-cover")
	if prog.pkg.Module != nil {
		tool = tool.WithFlags("-coverpkg=" + strings.Join(packages, ","))
	}
	if err := tool.Build(ctx, binary, prog.pkg.BuildArgs()...); err != nil {
		return err
	}
	if _, err := prog.run(ctx, proc.Command{Path: binary, Env: []string{"GOCOVERDIR=" + dir}}); err != nil {
		return err
	}
	if _, err := l.Tool.Command("tool", "covdata", "textfmt", "-i="+dir, "-o="+file).Output(ctx); err != nil {
		return err
	}
	return into.read(file, l.workspace)
}

// prose joins words as in "a, b and c".
func prose(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// summarise is like prose, but names only the first few.
func summarise(names []string) string {
	const shown = 3
	if len(names) > shown+1 {
		names = append(slices.Clone(names[:shown]), fmt.Sprintf("%d more", len(names)-shown))
	}
	return prose(names)
}
