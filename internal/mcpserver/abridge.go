package mcpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The usual sizes of an answer's two forms, in bytes. A token is three or four.
const (
	textLimit     = 8000
	documentLimit = 10000
)

// abridgeText cuts the middle out of a long text, since a report has its chief
// result at the start and its verdict and warnings at the end.
func abridgeText(text string, limit int, where string) string {
	if len(text) <= limit {
		return text
	}
	head, tail := text[:limit*3/4], text[len(text)-limit/4:]
	if i := strings.LastIndexByte(head, '\n'); i > 0 {
		head = head[:i]
	}
	if _, rest, ok := strings.Cut(tail, "\n"); ok && rest != "" {
		tail = rest
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out%s]\n%s", head, len(text)-len(head)-len(tail), where, tail), "")
}

// A cut gives the most that is kept of each part of a document.
type cut struct {
	outer, inner int // items of a list that is a field of the document, and of a deeper one
	text         int // bytes of a string
}

// abridgeDocument returns a document that fits the limit, with every field still
// in it. Its new field "abridged" counts what was cut, and names the file with all of it.
func abridgeDocument(document map[string]any, file string) map[string]any {
	short := document
	// Detail goes before results do. Three items are a benchmark's usual metrics.
	for _, c := range []cut{{200, 60, 4000}, {60, 25, 2000}, {30, 10, 1000}, {20, 3, 1000}, {10, 3, 600}, {5, 3, 400}, {3, 3, 300}} {
		if data, _ := json.Marshal(short); len(data) <= documentLimit { // it came from JSON
			break
		}
		omitted := map[string]int{}
		short = c.apply(document, "", omitted).(map[string]any)
		if len(omitted) > 0 {
			short["abridged"] = map[string]any{"file": file, "omitted": omitted}
		}
	}
	return short
}

// apply returns a short copy of the value at a path, such as "checks.covered",
// and counts the items or bytes that it leaves out under their paths.
func (c cut) apply(value any, path string, omitted map[string]int) any {
	switch value := value.(type) {
	case map[string]any:
		fields := maps.Clone(value)
		for name, field := range value {
			fields[name] = c.apply(field, strings.TrimPrefix(path+"."+name, "."), omitted)
		}
		return fields
	case []any:
		limit := c.outer
		if strings.Contains(path, ".") {
			limit = c.inner
		}
		items := choose(value, limit)
		if len(items) < len(value) {
			omitted[path] += len(value) - len(items)
		}
		for i, item := range items {
			items[i] = c.apply(item, path, omitted)
		}
		return items
	case string:
		// Part of a patch could apply cleanly, and be a change that nobody checked.
		if len(value) <= c.text || strings.HasSuffix(path, "patch") {
			return value
		}
		omitted[path] += len(value) - c.text
		return abridgeText(value, c.text, "")
	}
	return value
}

// choose returns a new list of the n items that matter most, in their order.
func choose(items []any, n int) []any {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(items[b]), weight(items[a])) })
	order = order[:min(n, len(order))]
	slices.Sort(order)
	chosen := make([]any, len(order))
	for i, index := range order {
		chosen[i] = items[index]
	}
	return chosen
}

// weight ranks an item among the others of its list: the check that failed, the
// rewrite that was kept, the benchmark that changed and the line that costs.
func weight(item any) float64 {
	fields, _ := item.(map[string]any)
	if cost, ok := fields["cum"].(json.Number); ok {
		figure, _ := cost.Float64() // it was parsed as a number
		return figure
	}
	heaviest := 0.0
	metrics, _ := fields["metrics"].([]any)
	for _, metric := range metrics {
		heaviest = max(heaviest, weight(metric))
	}
	change, _ := fields["change"].(map[string]any)
	switch cmp.Or(fields["status"], change["verdict"]) {
	case "failed", "kept", "worse":
		return 2
	case "unknown", "better":
		return 1
	}
	return heaviest
}
