package extract

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/hook"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
	"github.com/whet/whet/internal/workload/extract/recorder"
)

//go:embed recorder/*.go replay/replay.go
var embedded embed.FS

// recorderDir is where the build sees the recorder in the function's module.
const recorderDir = "0whetrecorder"

// withRecorder returns a version in which the function's calls are written to dir.
func (a *analysis) withRecorder(v *version.Version, dir string) (*version.Version, error) {
	files, importPath := gotool.Overlay{}, a.module.Path+"/"+recorderDir
	sources, err := fs.Glob(embedded, "recorder/*.go")
	for _, name := range sources {
		if !strings.HasSuffix(name, "_test.go") && err == nil {
			files[filepath.Join(v.Origin(a.module.Dir), recorderDir, path.Base(name))], err = embedded.ReadFile(name)
		}
	}
	if err != nil {
		return nil, err
	}
	text, err := v.ReadFile(a.File)
	files[a.File] = hook.Add(text, "whet_recorder", importPath, func(name string, args, _ []string) string {
		if name != a.Name {
			return ""
		}
		copies, pointers := hook.Copies(args)
		return fmt.Sprintf("if whet_recorder.Outermost() { var whet_call whet_recorder.Call; if whet_call.Enter() { %s whet_call.Record(%s) }; defer whet_call.Exit() };", copies, pointers)
	})
	// Its name has it initialised after the package's other files.
	files[filepath.Join(a.Package.Dir, "zzz_whet_recorder.go")] = a.glue(importPath, dir)
	return v.With(files), err
}

// glue returns the file that starts the recorder.
func (a *analysis) glue(importPath, dir string) []byte {
	var imports, variables strings.Builder
	aliases := map[string]string{}
	foreign := func(path, name string) {
		if aliases[path] == "" {
			aliases[path] = fmt.Sprint("whet_import", len(aliases))
			fmt.Fprintf(&imports, "import %s %q\n", aliases[path], path)
		}
		fmt.Fprintf(&variables, "{Package: %q, Name: %q, Pointer: &%s.%[2]s},\n", path, name, aliases[path])
	}
	// Values lead to these even where the package does not import them.
	for _, name := range []string{"io.EOF", "io.Discard", "time.Local", "time.UTC"} {
		path, name, _ := strings.Cut(name, ".")
		foreign(path, name)
	}
	for _, pkg := range a.pkg.Types.Imports() {
		for _, name := range pkg.Scope().Names() {
			if variable, ok := pkg.Scope().Lookup(name).(*types.Var); ok && variable.Exported() && a.imports[pkg.Path()] != "" {
				foreign(pkg.Path(), name)
			}
		}
	}
	declared, used := maps.Clone(a.inTests), a.usedVariables()
	for _, name := range a.pkg.Types.Scope().Names() {
		// Cgo's own declarations start with an underscore.
		if declared[name] = !strings.HasPrefix(name, "_"); !declared[name] {
			continue
		}
		if variable, ok := a.pkg.Types.Scope().Lookup(name).(*types.Var); ok {
			fmt.Fprintf(&variables, "{Name: %q, Pointer: &%[1]s, Used: %t, Written: %t},\n", name, used[variable], a.writes(name))
		}
	}
	paths := map[string]bool{}
	for path := range a.imports {
		paths[path] = true
	}
	appends := slices.ContainsFunc(slices.Collect(a.object.Signature().Results().Variables()), func(result *types.Var) bool {
		_, isSlice := result.Type().Underlying().(*types.Slice)
		return isSlice && slices.ContainsFunc(a.parameters(), func(p *types.Var) bool { return types.Identical(p.Type(), result.Type()) })
	})
	return fmt.Appendf(nil, `package %s

import whet_recorder %q
%s
type whet_marker struct{}

func init() {
	whet_recorder.Start(whet_recorder.Config{
		Dir: %q, Marker: whet_marker{}, Appends: %t,
		Declared: %#v,
		Importable: %#v,
		Variables: []whet_recorder.Variable{
%s		},
	})
}
`, a.pkg.Name, importPath, &imports, dir, appends, declared, paths, &variables)
}

// writes reports whether the function may change a variable of its package, or what that leads to.
func (a *analysis) writes(variable string) bool {
	return slices.ContainsFunc(a.effects.SharedWrites, func(v *types.Var) bool { return v.Pkg() == a.pkg.Types && v.Name() == variable })
}

// A runner runs a workload once in a build.
type runner func(context.Context, *workload.Build) error

// runnerOf returns a runner that prepares the workload with its first run, if that has not been done.
func runnerOf(w workload.Workload) runner {
	return func(ctx context.Context, b *workload.Build) error {
		program, ok := w.(*workload.Program)
		// Only the first run of a program reads standard input, which the others replay.
		if !ok || program.Original == nil {
			return w.Prepare(ctx, b)
		}
		cmd, err := program.Command(ctx, b)
		if err == nil {
			_, err = program.Observe(ctx, cmd, nil)
		}
		return err
	}
}

// readTally sums what the processes of the first run counted.
func readTally(dir string) (total recorder.Tally) {
	entries, _ := os.ReadDir(dir) // whet made it
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), recorder.TallyPrefix) {
			continue
		}
		var tally recorder.Tally
		if data, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && binary.Read(bytes.NewReader(data), binary.NativeEndian, &tally) == nil {
			total.Calls, total.Nanoseconds = total.Calls+tally.Calls, total.Nanoseconds+tally.Nanoseconds
		}
	}
	return total
}

const (
	// DefaultCalls is the usual size of a sample. Its mean is then within 20%, 19
	// times in 20, even if the calls' times deviate by three times their mean.
	DefaultCalls = 1000
	// A benchmark runs for a second, which should see all of the sample; but fewer
	// than leastCalls say too little.
	roundTime, leastCalls = time.Second, 20
	// Calls that are quicker than quickCall are recorded burstCalls at a time, if
	// they have references. Such calls often continue each other's work, and would
	// be much slower if each began with cold caches.
	quickCall, burstCalls = 10 * time.Microsecond, 8
)

// plan chooses about as many calls as were asked for, or as suit the function if that is 0.
func (a *analysis) plan(tally recorder.Tally, calls int) recorder.Plan {
	each := time.Duration(max(1, tally.Nanoseconds/tally.Calls))
	wanted := int64(calls)
	if wanted == 0 {
		wanted = min(DefaultCalls, max(leastCalls, int64(roundTime/each)))
	}
	if tally.Calls <= wanted {
		// Calls in one burst can share what they change.
		burst := int64(1)
		if each < quickCall {
			burst = min(burstCalls, tally.Calls)
		}
		return recorder.Plan{Calls: tally.Calls, Stratum: burst, Burst: burst}
	}
	plan := recorder.Plan{Calls: tally.Calls, Burst: 1}
	hasReferences := slices.ContainsFunc(a.parameters(), func(p *types.Var) bool {
		_, isBasic := p.Type().Underlying().(*types.Basic)
		return !isBasic
	})
	if each < quickCall && hasReferences && wanted >= burstCalls*leastCalls {
		plan.Burst = burstCalls
	}
	plan.Stratum = (tally.Calls*plan.Burst + wanted - 1) / wanted
	return plan
}

func writePlan(dir string, plan recorder.Plan) error {
	data, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, recorder.PlanFile), data, 0o600)
}

// isLock reports whether a variable of the package is a lock or a pool, and so has no state to record.
func (a *analysis) isLock(variable string) bool {
	name := types.TypeString(a.pkg.Types.Scope().Lookup(variable).Type(), nil)
	return slices.Contains([]string{"sync.Mutex", "sync.RWMutex", "sync.WaitGroup", "sync.Pool"}, strings.TrimPrefix(name, "*"))
}
