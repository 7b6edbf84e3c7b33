package query

import (
	"math"
	"strconv"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/unit"
)

// A Measure says what the figures of a result count.
type Measure struct {
	Type  string `json:"type"`
	Unit  string `json:"unit"`
	Total int64  `json:"total"`          // what shares are shares of
	Diff  bool   `json:"diff,omitempty"` // the figures are differences from a base

	shownIn string
}

// Share returns value as a fraction of the total.
func (m Measure) Share(value int64) float64 {
	if m.Total == 0 {
		return 0
	}
	return float64(value) / float64(m.Total)
}

// Cost returns a flat and a cumulative value with their shares.
func (m Measure) Cost(flat, cum int64) Cost {
	return Cost{flat, cum, m.Share(flat), m.Share(cum)}
}

// Format writes a value for people. Times and sizes are rounded; counts are not.
func (m Measure) Format(value int64) string {
	if value == 0 {
		return "0"
	}
	return m.FormatFraction(float64(value))
}

// FormatFraction is [Measure.Format] for a value that need not be whole.
func (m Measure) FormatFraction(value float64) string {
	plain := func(v float64) string { return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64) }
	base, size := stacks.BaseUnit(m.Unit)
	switch ratio, _ := stacks.UnitRatio(m.Unit, m.shownIn); {
	case m.shownIn != "":
		return plain(value*ratio) + " " + m.shownIn
	case base == "nanoseconds":
		return unit.Nanoseconds(value * size)
	case base == "bytes":
		return unit.Bytes(value * size)
	}
	return plain(value)
}
