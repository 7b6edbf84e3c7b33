package fix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/rewrite"
)

func readPatch(name, dir string) (rewrite.Patch, error) {
	f, err := os.Open(name)
	if err != nil {
		return rewrite.Patch{}, err
	}
	defer f.Close()
	p, err := rewrite.ParseDiff(f, dir)
	if err != nil {
		return rewrite.Patch{}, fmt.Errorf("cannot use %s: %w", name, err)
	}
	return p, nil
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// judgePatch puts the user's patch through the checks and the measurement.
func (l *lab) judgePatch(ctx context.Context, p rewrite.Patch, report *Report) error {
	spans := p.Without(isTest).Changed()
	if len(spans) == 0 {
		return fmt.Errorf("%s changes only tests, which cannot make %s faster", l.PatchFile, l.Target)
	}
	if file := l.workspace.pastOverlay(p.Files()); file != "" {
		return fmt.Errorf("the build reads %s from the disk, whatever a patch says; apply the patch and run \"whet bench --base HEAD\"", file)
	}
	f := &Fix{Rule: "patch", File: spans[0].File, Line: spans[0].First, Change: "Apply " + l.PatchFile}
	report.Fixes = []*Fix{f}
	l.warnOfUnbuiltFiles(p)

	measurable, err := l.checkPatch(ctx, p)
	if reason, ok := errors.AsType[rejection](err); ok {
		f.record(verdict{reason: string(reason)}, nil)
		return nil
	} else if err != nil {
		return err
	}
	if report.Confirmed, err = measureAll(ctx, l, measurable, nil); err != nil {
		return err
	}
	f.record(judge(report.Confirmed, l.KeepAllocs), report.Confirmed)
	return nil
}

// checkPatch returns the part of p to measure. Where the original tests and
// benchmarks still compile, they are the judges, so that a patch cannot pass by
// changing them; its own tests must pass as well.
func (l *lab) checkPatch(ctx context.Context, p rewrite.Patch) (rewrite.Patch, error) {
	code := p.Without(isTest)
	err := l.check(ctx, code)
	reason, _ := errors.AsType[rejection](err)
	switch {
	case code.Equal(p):
		return p, err
	case err == nil:
		return code, l.test(ctx, p)
	case strings.Contains(string(reason), "_test.go:") && reason.unbuilt():
		l.warnings.add("changed-tests", "The original tests do not compile with the patch, so its own are used. See that they check and measure the same things.")
		return p, l.check(ctx, p)
	}
	return p, err
}

// warnOfUnbuiltFiles points out changes that an overlay cannot show to anything.
func (l *lab) warnOfUnbuiltFiles(p rewrite.Patch) {
	for _, file := range p.Files() {
		if slices.Contains(strings.Split(filepath.ToSlash(strings.TrimPrefix(file, l.Tool.Dir)), "/"), "testdata") {
			l.warnings.add("unchecked-file", "Only the compiler sees a patch, so code that reads %s at run time gets the original.", file)
		}
	}
}
