package rewrite

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/patch"
)

// A Probe is a value that a rule would like to see in a run.
type Probe struct {
	File   string
	Line   int
	Within patch.Span // the declaration that holds it

	analyzers.Probe
	offset      int
	packageName string
}

// newProbe locates a probe. The result is false in a file that cgo has translated.
func newProbe(pkg *packages.Package, probe analyzers.Probe, text func(string) []byte) (Probe, bool) {
	at := pkg.Fset.PositionFor(probe.Pos, false)
	within := patch.Line(at.Filename, at.Line)
	if decl := declarationAt(pkg, probe.Pos); decl != nil {
		within = spanOf(pkg.Fset, decl.Pos(), decl.End())
	}
	return Probe{at.Filename, at.Line, within, probe, at.Offset, pkg.Name}, !byCgo(text(at.Filename))
}

// Instrument returns p with code that appends what the probes see to the file
// at the absolute path log, for [ReadObservations]. The probes must have been
// found in the files as p leaves them. No line moves.
func Instrument(p patch.Patch, probes []Probe, log string) (patch.Patch, error) {
	edits, packageNames := map[string][]udiff.Edit{}, map[string]string{}
	for i, probe := range probes {
		format := "%d"
		if probe.Type {
			format = "%T"
		}
		call := fmt.Sprintf("; whetObserve(%d, %q, %s); ", i, format, probe.Expr)
		edits[probe.File] = append(edits[probe.File], udiff.Edit{Start: probe.offset, End: probe.offset, New: call})
		packageNames[filepath.Dir(probe.File)] = probe.packageName
	}
	for file, list := range edits {
		current, err := p.Read(file)
		if err != nil {
			return patch.Patch{}, err
		}
		edited, err := udiff.ApplyBytes(current, list)
		if err != nil {
			return patch.Patch{}, err
		}
		p = p.With(file, current, edited)
	}
	for dir, name := range packageNames {
		p = p.With(filepath.Join(dir, "whet_observe.go"), nil, fmt.Appendf(nil, recorder, name, len(probes), log))
	}
	return p, nil
}

// recorder logs the first values of each probe, and then an ever thinner sample
// with weights. It writes at once, since a package cannot know when the process
// ends. The strides are odd, so that they do not keep step with a short cycle.
const recorder = `package %s

import (
	whetfmt "fmt"
	whetos "os"
	whetatomic "sync/atomic"
)

var whetCounts [%d]uint32

func whetObserve(probe int, format string, value interface{}) {
	n, stride := whetatomic.AddUint32(&whetCounts[probe], 1), uint32(1)
	for n/stride > 512 {
		stride = 2*stride + 1
	}
	if n%%stride != 0 {
		return
	}
	if f, err := whetos.OpenFile(%q, whetos.O_WRONLY|whetos.O_APPEND|whetos.O_CREATE, 0600); err == nil {
		whetfmt.Fprintf(f, "%%d %%d "+format+"\n", probe, stride, value)
		f.Close()
	}
}
`

// ReadObservations reads the log that instrumented code wrote for the same probes.
func ReadObservations(probes []Probe, log string) (analyzers.Observations, error) {
	seen := analyzers.Observations{}
	f, err := os.Open(log)
	if errors.Is(err, fs.ErrNotExist) { // no probe ran
		return seen, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	for lines.Scan() {
		var i int
		var weight int64
		if _, err := fmt.Sscan(lines.Text(), &i, &weight); err != nil || i < 0 || i >= len(probes) {
			return nil, fmt.Errorf("%s: unexpected line %q", log, lines.Text())
		}
		o, ok := seen[probes[i].Key]
		if !ok {
			o = analyzers.Observation{Values: map[int]int64{}, Types: map[string]int64{}}
			seen[probes[i].Key] = o
		}
		value := strings.Join(slices.Delete(strings.Split(lines.Text(), " "), 0, 2), " ")
		if n, err := strconv.Atoi(value); err == nil {
			o.Values[n] += weight
		} else {
			o.Types[value] += weight
		}
	}
	return seen, lines.Err()
}
