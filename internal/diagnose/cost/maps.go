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

func mapAccessWords(a *attribute.Account) words {
	operation := a.Deciders.Top()
	w := words{"Map access", "Each lookup hashes the key and probes the table, and in a large map misses the cache.",
		"Look each key up once and keep the result. If the keys can be numbered, index a slice instead."}
	switch {
	case strings.Contains(strings.ToLower(operation), "iter"):
		w.reason = "Ranging over a map starts at a random place and visits empty slots too, so it is many times slower than over a slice."
		w.advice = "Keep the entries in a slice, alone if the map is small, or beside the map if it is also searched."
	case strings.HasSuffix(operation, "_faststr"):
		w.advice = "Look each key up once and keep the result. If the same strings recur, number them once and index a slice by the number."
	case strings.Contains(operation, "_fast"):
		w.advice = "The keys are integers or pointers. If they are dense, or the objects can hold an index or the value itself, use a slice or a field instead."
	case operation != "":
		w.advice += " A struct, array or interface key is slower to hash than an integer or a string."
	}
	return w
}

func mapGrowthWords(c *cause) words {
	// A map of up to eight entries is one group, whatever size it is made with.
	const oneGroup = 400
	if size := ratio(c.RawBytes, c.RawObjects); size > 0 && size < oneGroup {
		return words{"Small maps", fmt.Sprintf("This line fills many small maps. Each takes room for eight entries at its first, about %s here.", unit.Bytes(float64(int(size)))),
			"A few items are cheaper in a slice that is searched from the start, or in a struct's fields. Otherwise keep one map and clear it between uses."}
	}
	return words{"Map growth", "The map grows as it is filled, and each time it allocates larger tables and moves its entries.",
		"Give make the expected size, or keep one map and clear it between uses."}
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
