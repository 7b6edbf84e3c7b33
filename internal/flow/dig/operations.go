package dig

import (
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
)

// perOperation makes two profiles of benchmarks comparable, and reports whether
// it could. A benchmark runs for a fixed time, so its total says nothing of its
// speed: each one in the base is scaled to as many iterations as it has now.
func (s *Session) perOperation(current, base *recording.Sampled) (profile, baseProfile *stacks.Profile, ok bool) {
	if len(current.Operations) == 0 || len(base.Operations) == 0 {
		return nil, nil, false
	}
	ratios := map[string]float64{}
	for name, operations := range current.Operations {
		if before := base.Operations[name]; operations > 0 && before > 0 {
			ratios[name] = operations / before
		}
	}
	if len(ratios) == 0 {
		s.warn(finding.Warningf("unlike-runs", "The runs share no benchmark whose iterations are known for this profile, so their totals are compared."))
		return nil, nil, false
	}
	leftOut := slices.Concat(slices.Collect(maps.Keys(current.Operations)), slices.Collect(maps.Keys(base.Operations)))
	leftOut = slices.DeleteFunc(leftOut, func(name string) bool { return ratios[name] > 0 })
	if slices.Sort(leftOut); len(leftOut) > 0 {
		s.warn(finding.Warningf("unlike-runs", "Only one side has iterations of %q, so there is nothing to compare.", slices.Compact(leftOut)))
	}

	ratio := func(sample stacks.Sample) float64 {
		label, _ := sample.Label(execution.BenchmarkLabel)
		return ratios[label.Text]
	}
	shared := func(sample stacks.Sample) bool { return ratio(sample) > 0 }
	return current.Profile.Keep(shared), base.Profile.Keep(shared).ScaleSamples(ratio), true
}

// growsWithIterations is false of the sample types that are a state at one moment.
func growsWithIterations(sampleType string) bool {
	return !strings.HasPrefix(sampleType, "inuse_") && !strings.HasPrefix(sampleType, execution.Goroutine) && sampleType != execution.ThreadCreate
}
