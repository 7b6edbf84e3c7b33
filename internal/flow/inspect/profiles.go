package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/diagnose/waiting"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/unit"
)

// addProfiles adds the findings that a trace has not already given.
func (r *Report) addProfiles(rec *recording.Recording) error {
	if slices.Equal(rec.Kinds(), []string{execution.Holders}) { // its paths are not lines of code
		if rec.Run == nil {
			r.Verdict = `This is a profile of what holds a heap; "whet top" and "whet web" show it.`
		}
		return nil
	}
	d, err := diagnoseProfiles(rec)
	if r.Trace == nil {
		r.Verdict, r.Basis = d.Verdict, d.Basis
	} else if d.Verdict == "" {
		r.Verdict = ""
	}
	fromTrace := r.Findings
	for _, f := range d.Findings {
		if !slices.ContainsFunc(fromTrace, func(g finding.Finding) bool { return g.Kind == f.Kind && g.File == f.File && g.Line == f.Line }) {
			r.Findings = append(r.Findings, f)
		}
	}
	finding.Rank(r.Findings)
	r.Warnings = append(r.Warnings, d.Warnings...)
	return err
}

// A prepared recording has had its profiles made fit for a diagnosis of cost.
type prepared struct {
	*recording.Recording
	profiles map[string]*stacks.Profile
}

func (p prepared) Profile(kind string) (*stacks.Profile, error) { return p.profiles[kind], nil }

func diagnoseProfiles(rec *recording.Recording) (cost.Diagnosis, error) {
	profiles := map[string]*stacks.Profile{}
	var first *stacks.Profile
	for _, kind := range execution.ProfileKinds() {
		p, err := rec.Profile(kind)
		if err != nil {
			return cost.Diagnosis{}, err
		}
		if p == nil {
			continue
		}
		if profiles[kind] = rec.PlaceVariables(p); first == nil {
			first = p
		}
	}
	if goroutines := profiles[execution.Goroutine]; len(profiles) == 1 && goroutines != nil && hidesRuntime(goroutines) {
		if _, unnamed := recording.Unnamed(goroutines); !unnamed {
			d := waiting.FromDump(goroutines, rec.Scope())
			locateFindings(d.Findings, rec.Finder())
			return cost.Diagnosis{Findings: d.Findings, Verdict: d.Verdict, Basis: d.Basis}, nil
		}
	}
	idle := 0
	if clock := profiles[execution.CPU]; clock != nil {
		profiles[execution.CPU], idle = waiting.WithoutIdle(clock)
	}
	d, err := cost.Diagnose(prepared{rec, profiles})
	if idle > 0 {
		d.Basis = strings.TrimSpace(fmt.Sprintf("%s Shares leave out about %s that waited for work throughout.", d.Basis, unit.Plural(idle, "idle goroutine")))
	}
	// whet run collects before it writes a heap profile, but a file's author may not have.
	if rec.Run == nil && profiles[execution.Heap] != nil {
		d.Basis = strings.TrimSpace(d.Basis + " A heap profile is as of the last collection, and lacks what was allocated since. " +
			"For a fresh one, call runtime.GC before writing it, or add ?gc=1 to its URL.")
	}
	if first != nil {
		if warning, unnamed := recording.Unnamed(first); unnamed {
			d.Verdict, d.Basis, d.Warnings = "", "", append(d.Warnings, warning)
		}
	}
	return d, err
}

// hidesRuntime reports whether a goroutine profile was read from text. The
// runtime's frames, by which package cost tells what a stack waits for, are then missing.
func hidesRuntime(p *stacks.Profile) bool {
	return p.IsDump() || !slices.ContainsFunc(p.Frames(), func(f stacks.Frame) bool { return f.Function == "runtime.gopark" })
}
