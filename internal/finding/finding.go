// Package finding holds what whet claims about a program, and its doubts.
package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// A Finding is one cause of cost, placed on the line that can change it.
type Finding struct {
	Kind     Kind   `json:"kind"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`

	// Share is the estimated share of the program's time, from 0 to 1. It
	// ranks findings of different kinds against each other.
	Share float64 `json:"share"`

	// Cost is the measured figure that best shows the problem, with what it is
	// a share of, as in "99% of allocations".
	Cost string `json:"cost,omitempty"`

	Summary string `json:"summary"` // the claim, in a phrase that stands alone
	Reason  string `json:"reason"`  // why it costs, in sentences
	Advice  string `json:"advice"`  // what to do, in sentences

	// Remedy names the change that Advice describes, as in "buffer-writes", and
	// Variable is what it applies to, as the source spells it.
	Remedy   string `json:"remedy,omitempty"`
	Variable string `json:"variable,omitempty"`

	// Also lists the other kinds of cost on the line, of which Notes tell.
	Also []Kind `json:"also,omitempty"`

	Source string   `json:"source,omitempty"` // the text of the line
	Callee string   `json:"callee,omitempty"` // the call on the line that explains the cost
	Notes  []string `json:"notes,omitempty"`  // further evidence, a sentence each
	Sites  []Site   `json:"sites,omitempty"`  // other lines that take part

	// Holder is the path that keeps retained memory alive, as in "main.app.audit.seen".
	Holder string `json:"holder,omitempty"`

	// Fix names the rule whose rewrite whet fix can try here.
	Fix string `json:"fix,omitempty"`
}

// A Site is a line that takes part in a finding.
type Site struct {
	Role     string `json:"role"` // as in "also at" or "held by"
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`

	// Share is the part of the finding's cost that comes through the line, if that is known.
	Share float64 `json:"share,omitempty"`
}

// Some roles of a site.
const (
	AlsoAt     = "also at" // the cost itself is there too
	CalledFrom = "called from"
)

// OnePerLine ranks findings, and folds those on one line into the first of them.
// A leak comes first whatever its share, since it is a fault and not only a cost.
func OnePerLine(findings []Finding) (folded []Finding) {
	Rank(findings)
	for _, f := range findings {
		i := slices.IndexFunc(folded, func(g Finding) bool { return f.File != "" && g.File == f.File && g.Line == f.Line })
		if i < 0 {
			folded = append(folded, f)
			continue
		}
		first := &folded[i]
		if f.Kind == RetainedMemory || f.Kind == GoroutineLeak {
			f, *first = *first, f
			first.Share = f.Share
		}
		if f.Kind != first.Kind {
			first.Also = append(append(first.Also, f.Kind), f.Also...)
		}
		if f.Advice != first.Advice {
			first.Notes = append(first.Notes, fmt.Sprintf("The same line has a further cost, %s (%s). %s %s", f.Cost, f.Kind, f.Reason, f.Advice))
		}
		first.Fix = cmp.Or(first.Fix, f.Fix)
	}
	return folded
}

// Involves reports whether a line is the finding's own, or one of its sites.
func (f Finding) Involves(file string, line int) bool {
	return f.File == file && f.Line == line || slices.ContainsFunc(f.Sites, func(s Site) bool { return s.File == file && s.Line == line })
}

// Rank sorts findings costliest first, and ties by position.
func Rank(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

// A Warning is a doubt about a result. Its Kind is a stable lower-case word or
// hyphenated phrase; its Message is whole sentences.
type Warning struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Warningf returns a warning with a formatted message.
func Warningf(kind, format string, args ...any) Warning {
	return Warning{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
