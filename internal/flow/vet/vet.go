// Package vet runs the performance rules on source code, without running it.
package vet

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/store"
)

// Options says what to check.
type Options struct {
	Tool     gotool.Tool
	Patterns []string
	Disable  []string // names of rules to leave out
	Profile  string   // a recording by which to rank the matches, if any
}

// A Report lists the matches of the rules.
type Report struct {
	Findings []Finding         `json:"findings"`
	Fixable  int               `json:"fixable"` // findings that whet fix can try
	Cold     int               `json:"cold"`    // matches hidden because a profile shows little cost
	Warnings []finding.Warning `json:"warnings"`

	// Incomplete is set if some packages did not compile, and were not checked.
	Incomplete bool `json:"incomplete"`
	// Root is the top of the git work tree, or else the working directory.
	Root string `json:"-"`
}

// A Finding is one match.
type Finding struct {
	finding.Finding
	Rule   string `json:"rule"`
	Column int    `json:"column"` // in bytes, from 1
}

// A Rule describes one of the checks.
type Rule struct {
	Name  string `json:"name"`
	Title string `json:"title"`
}

// Rules lists every rule.
func Rules() []Rule {
	var rules []Rule
	for _, a := range analyzers.All() {
		title, _, _ := strings.Cut(a.Doc, "\n")
		rules = append(rules, Rule{a.Name, title})
	}
	return rules
}

// speculative names the rules that match much ordinary code, and are worth a
// reader's attention only where a profile shows the cost.
func speculative() []string {
	return []string{
		"bufferstdout", "guesscap", "fmterror",
		"regexpscan", "unescaped", "knowntype", "cheapcall", "bytewalk", "bytetable", "typeguard", "lazyerror",
		"cheapfirst", "relookup", "hoistloop", "recompute", "defercompute", "readyfirst", "sortkeys", "fuseloop", "joinparts", "inlinefast",
		"coldcopy", "lazyargs", "appendstyle", "byvalue", "boxonce", "memoize", "densetable", "scanset", "smallmap", "mapfield", "batchalloc", "pool",
	}
}

// Analyzers returns the rules that apply when there is no profile.
func Analyzers() []*analysis.Analyzer {
	return slices.DeleteFunc(analyzers.All(), func(a *analysis.Analyzer) bool { return slices.Contains(speculative(), a.Name) })
}

// Run checks the packages.
func Run(ctx context.Context, opts Options) (*Report, error) {
	var sampled *recording.Sampled
	if opts.Profile != "" {
		runs, err := store.Open()
		if err != nil {
			return nil, err
		}
		if sampled, err = recording.OpenSampled(runs, []string{opts.Profile}, recording.Choice{}); err != nil {
			return nil, err
		}
	}
	report := &Report{Root: patch.WorkTree(opts.Tool.Dir)}
	scope := rewrite.Scope{Tool: opts.Tool, Patterns: opts.Patterns, Benchmarks: true, Disable: opts.Disable}
	if sampled == nil {
		scope.Disable = slices.Concat(scope.Disable, speculative())
	}
	matches, err := rewrite.Find(ctx, scope, patch.Patch{})
	if err != nil && len(matches) == 0 {
		return nil, err
	}
	if err != nil {
		report.Incomplete = true
		report.Warnings = append(report.Warnings, finding.Warningf("not-checked", "%v", err))
	}
	if sampled != nil {
		return report, report.rank(sampled, matches)
	}
	for _, m := range matches {
		report.add(newFinding(m))
	}
	return report, nil
}

func newFinding(m rewrite.Match) Finding {
	return Finding{Finding: m.Finding(), Rule: m.Rule, Column: m.Column}
}

func (r *Report) add(f Finding) {
	r.Findings = append(r.Findings, f)
	if f.Fix != "" {
		r.Fixable++
	}
}
