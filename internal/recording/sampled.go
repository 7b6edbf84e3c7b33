package recording

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A Choice picks one profile from a source that has several.
type Choice struct {
	Kind       string // such as "cpu" or "heap"; empty for the first that has SampleType
	SampleType string // may be empty
}

// Sampled is one kind of profile, summed over some sources.
type Sampled struct {
	Name     string // of the sources, for people
	Kind     string
	Profile  *stacks.Profile
	Warnings []finding.Warning

	// Operations is how many iterations of each benchmark the profile covers, or
	// 0 where that is unknown. It is empty unless the sources are runs of benchmarks.
	Operations map[string]float64

	// First is the first of the sources, which speaks for all on whose code is
	// whose, on source files and on the compiler's decisions.
	First *Recording
}

// OpenSampled sums the chosen profile of each source, or with none, takes the last run's.
func OpenSampled(s store.Store, refs []string, choice Choice) (*Sampled, error) {
	if len(refs) == 0 {
		refs = []string{"last"}
	}
	sampled := &Sampled{Operations: map[string]float64{}}
	var profiles []*stacks.Profile
	var names []string
	for _, ref := range refs {
		r, err := Open(s, ref)
		if err != nil {
			return nil, err
		}
		kind, p, err := r.choose(choice)
		if err != nil {
			return nil, err
		}
		sampled.First, sampled.Kind = cmp.Or(sampled.First, r), cmp.Or(sampled.Kind, kind)
		sampled.Warnings = append(sampled.Warnings, r.Warnings...)
		for name, operations := range r.operations(kind) {
			sampled.Operations[name] += operations
		}
		profiles, names = append(profiles, p), append(names, r.Name())
	}
	const mostNames = 3
	if sampled.Name = strings.Join(names, " + "); len(names) > mostNames {
		sampled.Name = fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	var err error
	if sampled.Profile, err = stacks.Merge(profiles...); err != nil {
		return nil, fmt.Errorf("cannot sum %s: %w", sampled.Name, err)
	}
	return sampled, nil
}

// Name is the recording's title, with what tells it from other runs of the same target.
func (r *Recording) Name() string {
	if r.Run == nil {
		return r.Title
	}
	return fmt.Sprintf("%s (run %s)", r.Title, cmp.Or(r.Run.Name, r.Run.ID))
}

// Kinds returns the kinds of profile that the recording has, the most telling first.
func (r *Recording) Kinds() []string {
	return append(r.derivedKinds(), slices.DeleteFunc(append(execution.ProfileKinds(), execution.Holders), func(kind string) bool {
		return r.profiles[kind] == nil && (r.Run == nil || !r.Run.Has(execution.ProfileFile(kind)))
	})...)
}

func (r *Recording) choose(choice Choice) (string, *stacks.Profile, error) {
	kinds := r.Kinds()
	switch {
	case len(kinds) == 0:
		return "", nil, fmt.Errorf("%s holds no profile; \"whet report\" shows what it does hold", r.Name())
	case slices.Contains(kinds, choice.Kind):
		kinds = []string{choice.Kind}
	case choice.Kind != "" && r.HasTrace():
		return "", nil, fmt.Errorf("%s has no %s profile, only %s", r.Name(), choice.Kind, strings.Join(kinds, ", "))
	case choice.Kind != "":
		return "", nil, fmt.Errorf("%s has no %s profile, only %s; \"whet run --profile\" records more", r.Name(), choice.Kind, strings.Join(kinds, ", "))
	case strings.HasPrefix(choice.SampleType, "inuse_") && slices.Contains(kinds, execution.Heap):
		kinds = []string{execution.Heap} // at its largest, rather than at the end
	}
	var types []string
	for _, kind := range kinds {
		p, err := r.Profile(kind)
		if err != nil {
			return "", nil, err
		}
		if _, err := p.SelectIndex(choice.SampleType); err == nil {
			return kind, p, nil
		}
		if !slices.Contains(types, p.TypeNames()) {
			types = append(types, p.TypeNames())
		}
	}
	return "", nil, fmt.Errorf("%s has no sample type %q: choose from %s", r.Name(), choice.SampleType, strings.Join(types, ", "))
}

// Owns reports whether a frame is in the user's code.
func (r *Recording) Owns(f stacks.Frame) bool {
	if f.File == "" { // folded stacks have only names, so any module counts
		pkg := source.Symbol(f.Function).Package()
		host, _, _ := strings.Cut(pkg, "/")
		return pkg == "main" || strings.Contains(host, ".")
	}
	return r.Scope().Owns(f.Function, f.File)
}

// Binaries returns the files that may be a mapping's executable, the likeliest first.
func (r *Recording) Binaries(m *stacks.Mapping) (names []string) {
	base := path.Base(strings.ReplaceAll(m.File, `\`, "/"))
	if r.Run == nil {
		// go test runs its binary from a temporary directory, and leaves a copy here.
		return []string{m.File, filepath.Join(filepath.Dir(r.Title), base), base}
	}
	entries, _ := os.ReadDir(r.Run.Path(execution.BinaryDir)) // they may have been pruned
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), base) {
			names = append(names, r.Run.Path(path.Join(execution.BinaryDir, entry.Name())))
		}
	}
	// A program that whet did not build stays where it was.
	if len(r.summary.Programs) > 0 {
		names = append(names, m.File)
	}
	return names
}

// Sampled returns the chosen profile of this recording alone, without its warnings.
func (r *Recording) Sampled(choice Choice) (*Sampled, error) {
	kind, p, err := r.choose(choice)
	if err != nil {
		return nil, err
	}
	return &Sampled{Name: r.Name(), Kind: kind, Profile: p, Operations: r.operations(kind), First: r}, nil
}

func (r *Recording) operations(kind string) map[string]float64 {
	operations := map[string]float64{}
	if r.summary != nil {
		for _, p := range r.summary.Processes {
			if p.Benchmark != "" {
				operations[p.Benchmark] = r.summary.Operations(kind, p.Benchmark)
			}
		}
	}
	return operations
}
