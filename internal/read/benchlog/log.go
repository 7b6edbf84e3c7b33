// Package benchlog reads Go benchmark output, among whatever else the run printed.
package benchlog

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/whet/whet/internal/logtext"
)

// A Log is the results in one file.
type Log struct {
	Series []*Series // in order of first appearance
	Config Config    // as it stood at the end
	Units  benchfmt.UnitMetadataMap

	Unread  []Line // the first few lines that looked like results and were not
	Skipped int    // how many there were in all
	Failed  *Line  // the first sign that the run failed, if any

	// Finished reports whether go test's "PASS" or "ok" follows the last result.
	Finished bool
}

// A Line is a place in a file.
type Line struct {
	Number int
	Text   string
}

// A Series is all the rows with one name and one configuration.
type Series struct {
	Config  Config
	Name    string // as go test prints it
	Metrics []Metric
}

// A Metric is a series' values in one unit, in the file's order.
type Metric struct {
	Unit   string
	Values []float64
}

// A Config is the "key: value" lines in force. Series share it.
type Config []Setting

// A Setting is one key and its value.
type Setting struct{ Key, Value string }

// Get returns the value of key, or "".
func (c Config) Get(key string) string {
	if i := slices.IndexFunc(c, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return c[i].Value
	}
	return ""
}

// id returns a text that only equal configurations share.
func (c Config) id() string {
	var id strings.Builder
	for _, s := range c {
		for _, part := range [...]string{s.Key, ":", s.Value, "\n"} {
			id.WriteString(part)
		}
	}
	return id.String()
}

// Limits, far above real use.
const (
	maxKeys    = 1000
	maxUnits   = 1000    // of one series
	maxSeries  = 300_000 // counting each unit of each name, and each source
	maxValues  = 8_000_000
	maxConfigs = 64 << 20 // bytes, in all the configurations that have results
)

// Read reads a log. Having no results is not an error here.
func Read(r io.Reader) (*Log, error) {
	p := &parser{
		log:      &Log{Units: benchfmt.UnitMetadataMap{}},
		byConfig: map[string]map[string]*Series{},
	}
	current := &stream{parser: p}
	streams, bySource := []*stream{current}, map[string]*stream{"": current}
	err := logtext.Scan(r, logtext.Format{Marker: new(markers).find}, func(line logtext.Line) error {
		// go test -json interleaves packages, as Compose does containers.
		if line.Source != current.source {
			if bySource[line.Source] == nil {
				s := &stream{parser: p, source: line.Source}
				streams, bySource[line.Source] = append(streams, s), s
				p.countSeries(1)
			}
			current = bySource[line.Source]
		}
		p.line = line.Number
		current.read(line.Text)
		return p.err
	})
	if err != nil {
		return nil, err
	}
	for _, s := range streams {
		s.stopWaiting()
	}
	return p.log, nil
}
