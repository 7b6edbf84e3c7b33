package profiler

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/collect/compiler"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// readSources reads the user's files before they are built, since a server may
// be edited while it runs.
func (r *recorder) readSources() {
	r.sources = map[string][]byte{}
	for _, pkg := range r.build.Layout.Own {
		files := pkg.Files()
		if !r.Target.IsProgram() {
			files = append(files, pkg.TestFiles()...)
		}
		for _, file := range files {
			if text, err := r.build.Tool.Overlay.ReadFile(file); err == nil {
				r.sources[file] = text
			}
		}
	}
}

// save writes everything but the manifest to the draft.
func (r *recorder) save(ctx context.Context, set profileSet, jobs []job) error {
	profiles := map[string]*stacks.Profile{}
	for _, kind := range slices.Sorted(maps.Keys(set)) {
		parts := set[kind]
		var each []*stacks.Profile
		for _, part := range parts {
			each = append(each, part.profile)
			if part.iterations > 0 {
				r.summary.Coverage = append(r.summary.Coverage, execution.Coverage{Kind: kind, Benchmark: part.benchmark, Iterations: part.iterations})
			}
		}
		merged, err := stacks.Merge(each...)
		if err != nil {
			return err
		}
		if kind == execution.Allocs {
			merged.DefaultType = "alloc_space"
		}
		if err := r.writeProfile(kind, merged); err != nil {
			return err
		}
		profiles[kind] = merged
	}
	if err := r.draft.WriteJSON(execution.SummaryFile, r.summary); err != nil {
		return err
	}
	if err := r.saveFoundSources(); err != nil {
		return err
	}
	if err := r.saveSources(profiles); err != nil {
		return err
	}
	if err := r.saveCompilerLog(ctx, profiles); err != nil {
		return err
	}
	return r.saveBinaries(jobs)
}

func (r *recorder) writeProfile(kind string, p *stacks.Profile) error {
	var buf bytes.Buffer
	if err := p.Write(&buf); err != nil {
		return err
	}
	return r.draft.WriteFile(execution.ProfileFile(kind), buf.Bytes())
}

// saveSources keeps the user's files that have samples. A trace is not read
// here, so with one it keeps them all.
func (r *recorder) saveSources(profiles map[string]*stacks.Profile) error {
	layout := r.build.Layout
	onDisk := map[string]string{} // by the recorded name
	for _, p := range profiles {
		for _, frame := range p.Frames() {
			if pkg := layout.Package(frame.File); pkg != nil {
				onDisk[frame.File] = filepath.Join(pkg.Dir, path.Base(frame.File))
			}
		}
	}
	if r.Trace {
		trimmed := slices.Contains(r.Tool.FlagValues("trimpath"), "true")
		for file := range r.sources {
			onDisk[layout.Recorded(file, trimmed)] = file
		}
	}
	for recorded, file := range onDisk {
		if text, ok := r.sources[file]; ok {
			if err := r.draft.AddSource(recorded, layout.Origin(file), text); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveCompilerLog asks the compiler about the packages that cost. The run is
// still worth having if it cannot say.
func (r *recorder) saveCompilerLog(ctx context.Context, profiles map[string]*stacks.Profile) error {
	var patterns []string
	for _, pkg := range r.costlyPackages(profiles) {
		patterns = append(patterns, pkg.BuildArgs()...)
	}
	if len(patterns) == 0 {
		return nil
	}
	r.Progress.Step("reading the compiler's decisions")
	edited := gotool.Overlay{}
	for file, built := range r.sources {
		if now, _ := r.build.Tool.Overlay.ReadFile(file); !bytes.Equal(now, built) {
			edited[file] = built
		}
	}
	log, err := compiler.Log(ctx, r.build.Tool.WithOverlay(edited), patterns, compiler.Options{Tests: !r.Target.IsProgram()})
	if err != nil {
		r.warn("no-compiler-log", "Escapes are not explained, because the compiler's decisions could not be read: %v.", err)
		return nil
	}
	return r.draft.WriteFile(execution.CompilerFile, r.build.Layout.WithOrigins(log))
}

// costlyPackages returns the few packages of the user's that hold the most CPU
// time or allocations. Logging all would mean compiling all a second time.
func (r *recorder) costlyPackages(profiles map[string]*stacks.Profile) []*gotool.Package {
	const most, leastShare = 6, 0.02
	layout := r.build.Layout
	shares := map[*gotool.Package]float64{}
	for kind, sampleType := range map[string]string{execution.CPU: "cpu", execution.Allocs: "alloc_objects"} {
		p := profiles[kind]
		if p == nil {
			continue
		}
		owners := make([]*gotool.Package, len(p.Frames()))
		for id, frame := range p.Frames() {
			if layout.Scope.Owns(frame.Function, frame.File) {
				owners[id] = layout.Package(frame.File)
			}
		}
		index := p.TypeIndex(sampleType)
		total := float64(max(p.Total(index), 1))
		for s := range p.Samples() {
			// Inlined code is logged with the package that it was inlined into.
			for _, id := range s.Stack {
				if owners[id] == nil {
					continue
				}
				if shares[owners[id]] += float64(s.Values[index]) / total; !p.Frame(id).Inlined {
					break
				}
			}
		}
	}
	maps.DeleteFunc(shares, func(_ *gotool.Package, share float64) bool { return share < leastShare })
	packages := slices.SortedFunc(maps.Keys(shares), func(a, b *gotool.Package) int { return cmp.Compare(shares[b], shares[a]) })
	// Go cannot be given files and packages at once.
	if i := slices.IndexFunc(packages, (*gotool.Package).NamedByFiles); i == 0 {
		return packages[:1]
	} else if i > 0 {
		packages = slices.Delete(packages, i, i+1)
	}
	return packages[:min(len(packages), most)]
}

// saveBinaries moves the executables into the run, for disassembly.
func (r *recorder) saveBinaries(jobs []job) error {
	if err := os.Mkdir(r.draft.Path(execution.BinaryDir), 0o777); err != nil {
		return err
	}
	moved := map[string]bool{}
	for _, j := range jobs {
		if from := j.binary.Path; !moved[from] {
			name := filepath.Base(from)
			if moved[name] { // two packages can share a name
				name = filepath.Base(filepath.Dir(from)) + "-" + name
			}
			moved[from], moved[name] = true, true
			// The program may have removed itself, and the run is whole without it.
			_ = os.Rename(from, r.draft.Path(path.Join(execution.BinaryDir, name)))
		}
	}
	return nil
}
