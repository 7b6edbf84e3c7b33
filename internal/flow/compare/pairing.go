package compare

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/read/benchlog"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
)

// whet bench writes ordinary benchmark text, with a row for each block. The
// nth rows of two sides are a pair, and these two keys carry what else is
// needed to judge them again.
const (
	pairingKey = "paired"
	sideKey    = "side"
)

// A pairing is the value of pairingKey.
type pairing struct {
	id         string // of the run
	shard      Shard
	incomplete bool
	rule       stats.Rule
}

const pairingFormat = "%s shard=%d/%d incomplete=%t alpha=%g family=%d margin=%g gate=%g layouts=%d"

func (p pairing) String() string {
	r := p.rule
	return fmt.Sprintf(pairingFormat, p.id, p.shard.Index, p.shard.Count, p.incomplete, r.Alpha, r.Family, r.Margin, r.Gate, r.Layouts)
}

func parsePairing(config benchlog.Config) (p pairing, ok bool) {
	const mostShards = 10_000
	r := &p.rule
	_, err := fmt.Sscanf(config.Get(pairingKey), pairingFormat,
		&p.id, &p.shard.Index, &p.shard.Count, &p.incomplete, &r.Alpha, &r.Family, &r.Margin, &r.Gate, &r.Layouts)
	finite := math.Abs(r.Margin)+math.Abs(r.Gate) < math.MaxFloat64
	return p, err == nil && finite && 0 <= r.Alpha && r.Alpha < 1 && p.shard.Count <= mostShards
}

// benchText writes results in Go's benchmark format.
type benchText struct {
	machine store.Machine
	pairing pairing
	results []*experiment.Result
}

// format writes the given sides. With one side it does not name it, so that
// benchstat puts two such files in one table.
func (t benchText) format(labels ...string) []byte {
	for _, result := range t.results {
		if t.pairing.rule.Layouts == stats.FixedLayouts { // else one with two sides has been seen
			t.pairing.rule = result.Rule
		}
	}
	var out bytes.Buffer
	current := map[string]string{}
	set := func(key, value string) {
		if current[key] != value {
			current[key] = value
			fmt.Fprintf(&out, "%s: %s\n", key, value)
		}
	}
	set("goos", t.machine.OS)
	set("goarch", t.machine.Arch)
	set("cpu", t.machine.CPU)
	set(pairingKey, t.pairing.String())
	for _, result := range t.results {
		for _, label := range labels {
			first := firstSample(result, label)
			if first == nil {
				continue
			}
			if set("pkg", result.Package); len(labels) > 1 {
				set(sideKey, label)
			}
			for block := range first.Values {
				fmt.Fprintf(&out, "Benchmark%s\t%d", strings.TrimPrefix(result.Name, "Benchmark"), max(1, first.Iterations/len(first.Values)))
				for _, m := range result.Metrics {
					if s := result.Sample(m.Unit, label); s != nil {
						fmt.Fprintf(&out, "\t%s %s", strconv.FormatFloat(s.Values[block], 'f', -1, 64), m.Unit)
					}
				}
				out.WriteByte('\n')
			}
		}
	}
	return out.Bytes()
}

// firstSample returns a side's figures in its first unit, or nil. That is the
// time, unless the benchmark leaves it out.
func firstSample(result *experiment.Result, label string) *experiment.Sample {
	for _, m := range result.Metrics {
		if s := result.Sample(m.Unit, label); s != nil {
			return s
		}
	}
	return nil
}

// mergePairs judges the output of whet bench again, with its pairing. It
// returns nil if the inputs are anything but one comparison or its shards.
func mergePairs(inputs []input, keep func(*input, *benchlog.Series) []benchlog.Metric) (*Report, error) {
	var results []*experiment.Result
	var labels []string
	byName, runs := map[[2]string]*experiment.Result{}, map[*experiment.Result]string{}
	shards, incomplete, joined := map[int]bool{}, false, false
	var whole Shard
	for i := range inputs {
		in := &inputs[i]
		p, ok := parsePairing(in.Config)
		if !ok {
			return nil, nil
		}
		shards[p.shard.Index], incomplete, whole = true, incomplete || p.incomplete, p.shard
		for _, series := range in.Series {
			if p, ok = parsePairing(series.Config); !ok {
				return nil, nil
			}
			shards[p.shard.Index], incomplete = true, incomplete || p.incomplete // files may have been joined
			id := [2]string{series.Config.Get("pkg"), series.Name}
			result := byName[id]
			if result == nil {
				result = &experiment.Result{Package: id[0], Name: id[1], Rule: p.rule}
				byName[id], runs[result], results = result, p.id, append(results, result)
			}
			label := series.Config.Get(sideKey)
			if label == "" {
				label = in.label
			}
			if !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
			if runs[result] != p.id || firstSample(result, label) != nil {
				if p.shard.Count > 0 && series.Config.Get(sideKey) != "" {
					return nil, fmt.Errorf("%s has %s a second time; give each shard once, all from the same run of the matrix", in.path, series.Name)
				}
				return nil, nil
			}
			for _, m := range keep(in, series) {
				if have := result.Metric(m.Unit); have != nil && len(have.Samples[0].Values) != len(m.Values) {
					return nil, fmt.Errorf("%s: the sides of %s have different numbers of rows, so the file is cut short or was edited", in.path, series.Name)
				}
				result.Add(m.Unit, experiment.Sample{Label: label, Values: m.Values})
				joined = joined || len(result.Metric(m.Unit).Samples) > 1
			}
		}
	}
	if len(labels) == 0 || !joined && whole.Count == 0 {
		return nil, nil
	}
	if i := slices.Index(labels, baseLabel); i == 1 && labels[0] == headLabel { // a new benchmark came first
		slices.Reverse(labels[:2])
	}
	for _, result := range results {
		result.Judge(labels[0])
	}
	report := pairedReport(slices.DeleteFunc(results, func(r *experiment.Result) bool { return len(r.Metrics) == 0 }), labels)
	for index := 1; index <= whole.Count; index++ {
		if !shards[index] {
			incomplete = true
			report.warn("missing-shard", "Shard %d of %d is missing, so some benchmarks are not here.", index, whole.Count)
		}
	}
	if incomplete && len(report.Warnings) == 0 {
		report.warn("failed", "A benchmark failed in the run that wrote these results, or it was interrupted.")
	}
	report.Incomplete = incomplete
	return report, nil
}
