package cost_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/store"
)

func diagnose(t *testing.T, rec attribute.Recording) cost.Diagnosis {
	t.Helper()
	d, err := cost.Diagnose(rec)
	if err != nil {
		t.Fatal(err)
	}
	for i, f := range d.Findings {
		if f.Share < 0 || f.Share > 1 || i > 0 && f.Share > d.Findings[i-1].Share || f.Summary == "" || f.Reason == "" || f.Advice == "" {
			t.Errorf("finding %d is out of order or incomplete: %+v", i, f)
		}
		// A format with the wrong arguments prints "%!".
		if f.Remedy == "" || strings.Contains(f.Reason+f.Advice, "%!") {
			t.Errorf("finding %d has no remedy, or broken text: %+v", i, f)
		}
		if slices.ContainsFunc(d.Findings[:i], func(g finding.Finding) bool { return g.File == f.File && g.Line == f.Line }) {
			t.Errorf("finding %d is the second on its line: %+v", i, f)
		}
	}
	return d
}

// describe gives a finding's kind, function, remedy and variable, for patterns to match.
func describe(f finding.Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", f.Kind, f.Function, f.Remedy, f.Variable))
}

// expect checks that the first pattern matches the whole of the first finding's
// description, and that each other pattern matches one of the first six.
func expect(t *testing.T, d cost.Diagnosis, patterns ...string) {
	t.Helper()
	var lines []string
	for _, f := range d.Findings[:min(len(d.Findings), 6)] {
		lines = append(lines, describe(f))
	}
	for i, pattern := range patterns {
		if at := slices.IndexFunc(lines, regexp.MustCompile("^(?:"+pattern+")$").MatchString); at < 0 || i == 0 && at > 0 {
			t.Errorf("pattern %d, %s, is not met by\n%s", i, pattern, strings.Join(lines, "\n"))
		}
	}
}

func TestCasebook(t *testing.T) {
	for _, tt := range []struct {
		recipe
		want []string
	}{
		{recipe{name: "words", command: "./examples/words", log: true}, []string{
			`small-io readByte buffer-reads r`, `heap-escape readByte reuse buf`}},
		{recipe{name: "rle", command: "./examples/rle"}, []string{
			`small-io .*`, `small-io decode buffer-writes w`, `small-io encode buffer-reads r`}},
		{recipe{name: "havlak", command: "./examples/havlak -rounds 8"}, []string{
			`map-.*`, `map-access search slice-for-map number`, `map-growth findLoops slice-for-small-map otherPreds`}},
		{recipe{name: "retained", command: "./examples/retained -count 400000"}, []string{`allocation newSlice reuse s`}},
		{recipe{name: "retained-leak", command: "./examples/retained -leak -count 20000"}, []string{
			`.* newSlice .*`, `retained-memory newSlice release s`}},
		{recipe{name: "counter", command: "./examples/counter", profiles: "mutex"}, []string{`lock-contention counter.add share-less c.mu`}},
	} {
		t.Run(tt.name, func(t *testing.T) { expect(t, diagnose(t, tt.open(t)), tt.want...) })
	}
}

func kindsCase(name string) recipe {
	return recipe{name: name, command: "./internal/diagnose/cost/testdata/kinds " + name,
		profiles: map[string]string{"starved": "block", "holding": "mutex"}[name],
		log:      name == "boxing" || name == "mixing"}
}

func TestEachKindIsFoundOnItsLine(t *testing.T) {
	for name, remedy := range map[string]string{
		"lookups":       "slice-for-map",
		"filling":       "size-map",
		"appending":     "preallocate",
		"boxing":        "concrete-type",
		"concatenating": "builder",
		"converting":    "one-type",
		"formatting":    "strconv",
		"compiling":     "hoist-regexp",
		"reflecting":    "typed-equal",
		"decoding":      "typed-codec",
		"sorting":       "sort-func",
		"splitting":     "split-seq",
		"statting":      "fewer-syscalls",
		"printing":      "buffer-writes",
		"copying":       "move-less",
		"collecting":    "remove-call",
		"leaking":       "release",
		"starved":       "faster-other-end",
		"holding":       "share-less",
		"mixing":        "fewer-calls",
	} {
		t.Run(name, func(t *testing.T) {
			d := diagnose(t, kindsCase(name).open(t))
			first := d.Findings[0]
			if first.Remedy != remedy || !strings.HasSuffix(first.Source, fmt.Sprintf("// want %s in %s", first.Kind, name)) && name != "mixing" {
				t.Errorf("the first finding is %s", describe(first))
			}
			for _, f := range d.Findings[1:] {
				if name == "formatting" && f.Kind == finding.HeapEscape {
					t.Errorf("one cause has a second finding: %s", describe(f))
				}
			}
		})
	}
}

func TestBothEndsOfAChannelAreOneCause(t *testing.T) {
	d := diagnose(t, kindsCase("handing").open(t))
	if f := d.Findings[0]; f.Kind != finding.ChannelWait || f.Sites[0].Role != finding.AlsoAt || f.Share < 0.7 {
		t.Errorf("got %+v", f)
	}
}

func TestHealthyCodeGetsNoProblem(t *testing.T) {
	d := diagnose(t, kindsCase("healthy").open(t))
	if d.Verdict == "" || slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Kind != finding.Compute }) || len(d.Findings) == 0 || len(d.Warnings) > 0 {
		t.Errorf("got %+v", d)
	}
}

func TestWaitingAndFewSamplesAreSaid(t *testing.T) {
	d := diagnose(t, kindsCase("sleeping").open(t))
	if len(d.Findings) > 0 || len(d.Warnings) != 2 || d.Warnings[0].Kind != "mostly-waiting" || d.Warnings[1].Kind != "few-samples" {
		t.Errorf("got %+v", d)
	}
}

// One profile has no summary, scope, source or compiler log to lean on.
func TestAProfileAlone(t *testing.T) {
	for file, want := range map[string]string{
		"words/cpu.pprof":      `small-io readByte`,
		"splitting/cpu.pprof":  `allocation splitting.func1`,
		"leaking/heap.pprof":   `retained-memory leaking`,
		"counter/mutex.pprof":  `lock-contention counter.add`,
		"starved/block.pprof":  `channel-wait starved`,
		"compiling/heap.pprof": `regexp-compile compiling.func1`,
	} {
		rec, err := recording.Open(store.Store{}, filepath.Join("testdata", "runs", file))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, diagnose(t, rec), want+" .*")
	}
}
