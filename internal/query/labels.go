package query

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/read/stacks"
)

// filterLabels keeps the samples that meet a condition, or those that do not.
func (v *View) filterLabels(name, condition string, keep bool) error {
	if condition == "" {
		return nil
	}
	meets, err := labelCondition(condition)
	if err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	matched := false
	v.Profile = v.Profile.Keep(func(s stacks.Sample) bool {
		met := meets(s.Labels)
		matched = matched || met
		return met == keep
	})
	if !matched {
		v.Unmatched = append(v.Unmatched, name)
	}
	return nil
}

// labelCondition compiles [KEY=]RANGE or [KEY=]REGEXP,REGEXP... With a key, any
// one expression must match its value; without, each must match some "key:value".
func labelCondition(condition string) (func([]stacks.Label) bool, error) {
	key, value, keyed := strings.Cut(condition, "=")
	if !keyed {
		key, value = "", condition
	}
	inRange, isRange := numericRange(value)
	var patterns []func(string) bool
	for pattern := range strings.SplitSeq(value, ",") {
		matches, err := Matcher(pattern)
		if err != nil && !isRange {
			return nil, err
		}
		patterns = append(patterns, matches)
	}
	return func(labels []stacks.Label) bool {
		if isRange {
			// pprof stops at numeric labels, and so never finds a text such as status=404.
			return slices.ContainsFunc(labels, func(l stacks.Label) bool {
				return (key == "" || l.Key == key) && l.Text == "" && inRange(l) || l.Key == key && l.Text == value
			})
		}
		found := func(matches func(string) bool) bool {
			return slices.ContainsFunc(labels, func(l stacks.Label) bool {
				return l.Text != "" && (key == "" && matches(l.Key+":"+l.Text) || l.Key == key && matches(l.Text))
			})
		}
		if key != "" {
			return slices.ContainsFunc(patterns, found)
		}
		return !slices.ContainsFunc(patterns, func(matches func(string) bool) bool { return !found(matches) })
	}, nil
}

// numericRange parses N, N:, :N or N:M, where a number may have a unit.
func numericRange(text string) (func(stacks.Label) bool, bool) {
	m := regexp.MustCompile(`^(?:([+-]?\d+)([a-zA-Z]*))?(:)?(?:([+-]?\d+)([a-zA-Z]*))?$`).FindStringSubmatch(text)
	if m == nil || m[1] == "" && m[4] == "" || m[3] == "" && m[4] != "" {
		return nil, false
	}
	bound := func(number, unit string, absent float64) float64 {
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return absent
		}
		_, size := stacks.BaseUnit(unit)
		return value * size
	}
	low := bound(m[1], m[2], math.Inf(-1))
	high := low
	if m[3] != "" {
		high = bound(m[4], cmp.Or(m[5], m[2]), math.Inf(1))
	}
	wanted, _ := stacks.BaseUnit(cmp.Or(m[2], m[5]))
	return func(l stacks.Label) bool {
		// Go's "bytes" label has no unit but its key.
		base, size := stacks.BaseUnit(cmp.Or(l.Unit, l.Key))
		value := float64(l.Number) * size
		return (wanted == "" || wanted == base) && low <= value && value <= high
	}, true
}

// A LabelValue is the cost of the samples that have one value of a label.
type LabelValue struct {
	Key    string  `json:"key"`
	Text   string  `json:"text,omitempty"`
	Number int64   `json:"number,omitempty"`
	Unit   string  `json:"unit,omitempty"`
	Cost   int64   `json:"cost"`
	Share  float64 `json:"share"`
}

// Labels is the cost of each label's values, by key and then costliest first.
type Labels struct {
	Measure
	Values []LabelValue `json:"labels"`
}

// Labels returns up to limit values for each key, or all of them if limit is 0.
func (v *View) Labels(limit int) Labels {
	costs := map[stacks.Label]int64{}
	for s := range v.Profile.Samples() {
		for _, label := range s.Labels {
			costs[label] += s.Values[v.Index]
		}
	}
	var all []LabelValue
	for l, cost := range costs {
		if cost == 0 || l.Key == baseLabel {
			continue
		}
		if l.Text == "" {
			l.Unit = cmp.Or(l.Unit, l.Key)
		}
		all = append(all, LabelValue{l.Key, l.Text, l.Number, l.Unit, cost, v.Share(cost)})
	}
	slices.SortFunc(all, func(a, b LabelValue) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(abs(b.Cost), abs(a.Cost)), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Number, b.Number))
	})
	result, counts := Labels{v.Measure, []LabelValue{}}, map[string]int{}
	for _, value := range all {
		if counts[value.Key]++; limit == 0 || counts[value.Key] <= limit {
			result.Values = append(result.Values, value)
		}
	}
	return result
}
