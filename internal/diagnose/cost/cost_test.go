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
	}
	return d
}

// describe puts all that a finding says on one line, for patterns to match.
func describe(f finding.Finding) string {
	return fmt.Sprintf("%s %s | %s | %s %s %s", f.Kind, f.Function, f.Source, f.Reason, strings.Join(f.Notes, " "), f.Advice)
}

// expect checks that the first pattern matches the first finding, and that each
// other pattern matches one of the first five.
func expect(t *testing.T, d cost.Diagnosis, patterns ...string) {
	t.Helper()
	var lines []string
	for _, f := range d.Findings[:min(len(d.Findings), 5)] {
		lines = append(lines, describe(f))
	}
	for i, pattern := range patterns {
		if at := slices.IndexFunc(lines, regexp.MustCompile(pattern).MatchString); at < 0 || i == 0 && at > 0 {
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
			`^small-io readByte \| _, err := r.Read.*read system call on a file.*1 B on average.*bufio.Reader`,
			`^heap-escape readByte \| var buf .*buf moves to the heap because line \d+ passes it to an interface method`}},
		{recipe{name: "rle", command: "./examples/rle"}, []string{
			`^small-io`, `^small-io decode \|.*w.Write.*bufio.Writer`, `^small-io encode \|.*r.Read.*bufio.Reader`}},
		{recipe{name: "havlak", command: "./examples/havlak -rounds 8"}, []string{
			`^map-`, `^map-access search \|.*number\[.*Maps named number take \d\d% of CPU in all`,
			`^map-growth findLoops \| otherPreds\[w\]\[v\].*many small maps.*in a slice`}},
		{recipe{name: "retained", command: "./examples/retained -count 400000"}, []string{
			`^allocation newSlice \| s := make.*(99|100)% of all bytes.*Nearly all is garbage`}},
		{recipe{name: "retained-leak", command: "./examples/retained -leak -count 20000"}, []string{
			`newSlice`, `^retained-memory newSlice \| s := make.*stays reachable: 1\d\d MiB`}},
		{recipe{name: "counter", command: "./examples/counter", profiles: "mutex"}, []string{
			`^lock-contention counter.add \| c.mu.Lock\(\) .*they waited`}},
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
	for name, says := range map[string]string{
		"lookups":       `^map-access set.has \|.*use a slice`,
		"filling":       `expected size`,
		"appending":     `capacity`,
		"boxing":        `stores it in boxed.*interface`,
		"concatenating": `quadratic.*strings.Builder`,
		"converting":    `copies the data`,
		"formatting":    `fmt.Sprintf.*strconv`,
		"compiling":     `regexp.MatchString compiles`,
		"reflecting":    `slices.Equal`,
		"decoding":      `json.Unmarshal`,
		"sorting":       `slices.SortFunc`,
		"splitting":     `strings.FieldsSeq`,
		"statting":      `os.Stat`,
		"printing":      `fmt.Fprintln makes a write`,
		"copying":       `large pieces`,
		"collecting":    `runtime.GC runs`,
		"leaking":       `at the end`,
		"starved":       `other end was not ready`,
		"holding":       `they waited`,
		"mixing":        `mix just misses inlining`,
	} {
		t.Run(name, func(t *testing.T) {
			d := diagnose(t, kindsCase(name).open(t))
			expect(t, d, says)
			first := d.Findings[0]
			if !strings.HasSuffix(first.Source, fmt.Sprintf("// want %s in %s", first.Kind, name)) && name != "mixing" {
				t.Errorf("the first finding is %s", describe(first))
			}
			for _, f := range d.Findings[1:] {
				if f.Kind == first.Kind && f.Line == first.Line || name == "formatting" && f.Kind == finding.HeapEscape {
					t.Errorf("one cause has a second finding: %s", describe(f))
				}
			}
		})
	}
}

func TestBothEndsOfAChannelAreOneCause(t *testing.T) {
	d := diagnose(t, kindsCase("handing").open(t))
	if f := d.Findings[0]; f.Kind != finding.ChannelWait || len(f.Sites) != 1 || f.Share < 0.7 {
		t.Errorf("got %+v", f)
	}
}

func TestHealthyCodeGetsNoProblem(t *testing.T) {
	d := diagnose(t, kindsCase("healthy").open(t))
	if !strings.Contains(d.Verdict, "plain computation") || len(d.Findings) == 0 || len(d.Warnings) > 0 {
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
		"words/cpu.pprof":      `^small-io readByte`,
		"splitting/cpu.pprof":  `^allocation splitting.func1`,
		"leaking/heap.pprof":   `^retained-memory leaking`,
		"counter/mutex.pprof":  `^lock-contention counter.add`,
		"starved/block.pprof":  `^channel-wait starved`,
		"compiling/heap.pprof": `^regexp-compile compiling.func1`,
	} {
		rec, err := recording.Open(store.Store{}, filepath.Join("testdata", "runs", file))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, diagnose(t, rec), want)
	}
}
