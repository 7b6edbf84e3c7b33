package cost

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/unit"
)

// mapName returns the first thing that a line indexes or ranges over, which
// tells one map from another.
func (d *diagnoser) mapName(p attribute.Place) string {
	if m := mapOperand().FindStringSubmatch(d.Text(p)); m != nil {
		return m[1] + m[2]
	}
	return ""
}

var mapOperand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:range |delete\()([\w.]+)|([\w.]+)\[`) })

func (d *diagnoser) mapAccessWords(a *attribute.Account) words {
	operation, m := a.Deciders.Top(), d.mapName(a.Place)
	w := words{"Map access", "Each lookup hashes the key and probes the table, and in a large map misses the cache.",
		adviseOn("look-up-once", m, "the map", "Look each key of %s up once and keep the result. If the keys can be numbered, index a slice instead.")}
	switch {
	case strings.Contains(strings.ToLower(operation), "iter"):
		w.reason = "Ranging over a map starts at a random place and visits empty slots too, so it is many times slower than over a slice."
		w.advice = adviseOn("slice-for-map", m, "the map", "Keep the entries of %s in a slice: alone if they are few, or beside it, and in step with it, if it is also searched.")
	case strings.HasSuffix(operation, "_faststr"):
		w.advice = adviseOn("number-keys", m, "the map", "Look each key of %s up once and keep the result. If the same strings recur, number them once and index a slice by the number.")
	case strings.Contains(operation, "_fast"):
		w.advice = adviseOn("slice-for-map", m, "the map", "The keys of %s are integers or pointers. If they are dense, or the objects can hold an index or the value itself, use a slice or a field instead. "+
			"A missing key then needs a value of its own, and a field must be reset between uses.")
	case operation != "":
		w.advice = w.advice.then("A struct, array or interface key is slower to hash than an integer or a string.")
	}
	return w
}

func (d *diagnoser) mapGrowthWords(c *cause) words {
	m := d.mapName(c.at)
	// A map of up to eight entries is one group, whatever size it is made with.
	const oneGroup = 400
	if size := ratio(c.RawBytes, c.RawObjects); size > 0 && size < oneGroup {
		return words{"Small maps", fmt.Sprintf("This line fills many small maps. Each takes room for eight entries at its first, about %s here.", unit.Bytes(float64(int(size)))),
			adviseOn("slice-for-small-map", m, "each", "Hold the few items of %s in a slice that is searched from the start, or in a struct's fields; a search is slow if one ever grows large. Otherwise keep one map and clear it between uses.")}
	}
	size := "the expected size"
	if l, ok := d.codeAt(c.at).innermost(); ok && l.count != "" {
		size += ", which is at most " + l.count + " from this loop"
	}
	return words{"Map growth", "The map grows as it is filled, and each time it allocates larger tables and moves its entries.",
		adviseOn("size-map", m, "the map", "Make %s with %s; or keep one and clear it between uses, which also keeps its largest size.", size)}
}

// sameMapNote sums the uses of a map throughout its file. They are findings of
// their own, yet replacing the map mends them all.
func (d *diagnoser) sameMapNote(c *cause) string {
	onMap := func(kind finding.Kind) bool { return kind == finding.MapAccess || kind == finding.MapGrowth }
	name := d.mapName(c.lead().Place)
	if !onMap(c.kind) || name == "" {
		return ""
	}
	var lines attribute.Tally[int]
	for _, a := range d.ledger.Accounts {
		if a.Time() > 0 && a.File == c.lead().File && onMap(a.Operation) && d.mapName(a.Place) == name {
			lines.Add(a.Line, a.Time())
		}
	}
	if lines.Sum() < 1.5*c.Time() || c.Time() == 0 {
		return ""
	}
	return fmt.Sprintf("Maps named %s take %s of %s in all, on %d lines of this file.",
		name, unit.Percent(ratio(lines.Sum(), d.ledger.Total.CPU)), d.measure(), len(lines))
}
