// Package benchlog reads Go benchmark output as people save it: plain or as
// go test -json, in UTF-8 or UTF-16, and with whatever else the run printed.
package benchlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/whet/whet/internal/plaintext"
)

// A Log is the results in one file.
type Log struct {
	Series []*Series // in order of first appearance
	Config Config    // as it stood at the end
	Units  benchfmt.UnitMetadataMap

	Unread  []Line // the first few lines that looked like results and were not
	Skipped int    // how many there were in all
	Failed  *Line  // the first sign that the run failed, if any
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

// Limits, far above real use.
const (
	maxLine    = 64 << 20
	maxKeys    = 1000
	maxUnits   = 1000      // of one series
	maxSeries  = 1_000_000 // counting each unit of each name, and each package of go test -json
	maxValues  = 20_000_000
	maxConfigs = 64 << 20 // bytes, in all the configurations that have results
)

// Read reads a log. Having no results is not an error here.
func Read(r io.Reader) (*Log, error) {
	p := &parser{log: &Log{Units: benchfmt.UnitMetadataMap{}}, byConfig: map[string]map[string]*Series{}}
	plain := &stream{parser: p}
	packages := map[string]*stream{} // go test -json can interleave them

	lines := bufio.NewScanner(plaintext.NewReader(r))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for p.err == nil && lines.Scan() {
		p.line++
		line := withoutPrefixes(lines.Bytes())
		if len(line) == 0 || line[0] != '{' {
			plain.read(line)
			continue
		}
		var event struct{ Action, Package, Output string }
		if json.Unmarshal(line, &event) != nil || event.Action == "" {
			plain.read(line)
			continue
		}
		if packages[event.Package] == nil {
			packages[event.Package] = &stream{parser: p}
			p.streams = append(p.streams, packages[event.Package])
			p.countSeries(1)
		}
		packages[event.Package].write(event.Output)
	}
	for _, s := range append(p.streams, plain) {
		s.finish()
	}
	p.log.Config = plain.config
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, errLongLine(p.line + 1)
	}
	return p.log, errors.Join(p.err, lines.Err())
}

func errLongLine(number int) error {
	return fmt.Errorf("line %d is over %d MiB long, so this is not benchmark output", number, maxLine>>20)
}

// withoutPrefixes removes the byte order mark that joining files leaves, and
// the time that CI systems put before each line of a log.
func withoutPrefixes(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	const stamp = "2006-01-02T15:04:05"
	if len(line) > len(stamp) && line[0] == '2' && line[4] == '-' && line[10] == 'T' && line[13] == ':' {
		_, line, _ = bytes.Cut(line, []byte(" "))
	}
	return line
}
