package benchlog

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"
)

// A parser is the state that the streams of one file share.
type parser struct {
	log      *Log
	err      error
	line     int
	byConfig map[string]map[string]*Series
	row      row // reused for each line
	shown    shown

	seriesCount, valueCount, configBytes int
}

func (p *parser) countSeries(n int) {
	if p.seriesCount += n; p.seriesCount > maxSeries {
		p.err = fmt.Errorf("line %d: there are over %d different results; pass a part of the file", p.line, maxSeries)
	}
}

// A stream is the output of one go test.
type stream struct {
	*parser
	source string
	config Config
	series map[string]*Series // by name, under config; nil after config changes
	recap  recap

	// go test prints a name, runs the benchmark, and then prints its numbers.
	// If the benchmark prints too, the name waits here for them.
	waiting     string
	waitingLine Line
}

const namePrefix = "Benchmark"

func (s *stream) read(line []byte) {
	switch {
	case bytes.HasPrefix(line, []byte(namePrefix)):
		s.readNamed(line)
	case s.waiting != "" && s.row.parseEnd(line):
		s.add([]byte(s.waiting))
		s.waiting = ""
	case s.readEnding(line), s.readRecap(line):
	case bytes.HasPrefix(line, []byte("Unit ")):
		s.readUnit(strings.Fields(string(line))[1:])
	case bytes.Contains(line, []byte(" ns/op")):
		s.readStray(line)
	default:
		s.readSetting(line)
	}
}

func (s *stream) readNamed(line []byte) {
	name, rest := nextField(line)
	first, _ := utf8.DecodeRune(name[len(namePrefix):])
	switch {
	case len(rest) == 0: // go test -v announces each benchmark
	case s.row.parse(rest):
		s.stopWaiting()
		s.add(name)
	case unicode.IsLower(first): // prose, such as "Benchmarking the parser"
	case s.row.parseEnd(rest):
		s.stopWaiting()
		s.add(name)
	default:
		s.stopWaiting()
		s.waiting, s.waitingLine = string(name), s.here(line)
		s.readEnding(bytes.TrimSpace(rest))
	}
}

// readStray takes a row that does not start its line. One that is indented, or
// follows output with no newline, is a result. Any other may be a quotation.
func (s *stream) readStray(line []byte) {
	before, after, found := bytes.Cut(line, []byte(namePrefix))
	lead := bytes.TrimSpace(before)
	if bytes.HasPrefix(lead, []byte("#")) || bytes.HasPrefix(lead, []byte("//")) {
		return
	}
	name, rest := nextField(line[len(before):])
	if glued := len(lead) == len(before); found && len(after) > 0 && (glued || len(lead) == 0) && s.row.parse(rest) {
		s.add(name)
	} else if !s.readSetting(line) {
		s.skip(s.here(line))
	}
}

// readEnding reports whether a line shows that a benchmark or a run has ended.
func (s *stream) readEnding(line []byte) bool {
	starts := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	failed := starts("panic: ") || starts("fatal error: ") || starts("signal: ") || starts("--- FAIL") || isFailedPackage(line)
	if failed {
		s.fail(line)
	}
	if first, _ := nextField(line); string(first) == "PASS" || string(first) == "ok" {
		s.log.Finished = true
	}
	if failed || starts("--- SKIP") {
		s.waiting = ""
	}
	return failed
}

// isFailedPackage recognises go test's "FAIL", alone or before a package and its time or cause.
func isFailedPackage(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("FAIL"))
	if !ok || len(rest) == 0 || rest[0] == '\t' {
		return ok
	}
	// With its tabs expanded, it must be told from a benchmark's own "FAIL to connect".
	_, rest = nextField(rest)
	rest = bytes.TrimSpace(rest)
	return len(rest) == 0 || bytes.HasSuffix(rest, []byte(" failed]")) || isDigit(rest[0]) && rest[len(rest)-1] == 's'
}

func (p *parser) fail(line []byte) {
	if p.log.Failed == nil {
		p.log.Failed = new(p.here(line))
	}
}

func (s *stream) stopWaiting() {
	if s.waiting != "" {
		s.skip(s.waitingLine)
		s.waiting = ""
	}
}

func (p *parser) here(line []byte) Line {
	const shown = 100
	return Line{p.line, strings.ToValidUTF8(string(line[:min(len(line), shown)]), "")}
}

func (p *parser) skip(line Line) {
	const listed = 3
	if p.log.Skipped++; len(p.log.Unread) < listed {
		p.log.Unread = append(p.log.Unread, line)
	}
}

// readSetting takes a "key: value" line, where the key starts in lower case
// and has no space or capital.
func (s *stream) readSetting(line []byte) bool {
	name, rest, found := bytes.Cut(line, []byte(":"))
	first, _ := utf8.DecodeRune(name)
	if !found || !unicode.IsLower(first) || len(rest) > 0 && !isBlank(rest[0]) ||
		bytes.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsUpper(r) }) {
		return false
	}
	key, value := string(name), string(bytes.TrimSpace(rest))
	switch {
	case key == "goos" || key == "pkg":
		s.stopWaiting()
	case s.waiting != "", key == "go" && strings.HasPrefix(value, "downloading "), key == "testing":
		return true // the benchmark or the go command is talking
	}
	// Output with no newline before "goos:" passes for the name of another source.
	if (key == "goarch" || key == "pkg") && len(s.config) == 0 {
		s.set("goos", s.log.Config.Get("goos"))
	}
	s.set(key, value)
	return true
}

func (s *stream) set(key, value string) {
	if s.config.Get(key) == value {
		return
	}
	s.config, s.series = slices.Clone(s.config), nil
	switch i := slices.IndexFunc(s.config, func(old Setting) bool { return old.Key == key }); {
	case value == "":
		s.config = slices.Delete(s.config, i, i+1)
	case i >= 0:
		s.config[i].Value = value
	case len(s.config) == maxKeys:
		s.err = fmt.Errorf("line %d: there are over %d different \"key: value\" lines; keep only the benchmark's own output", s.line, maxKeys)
	default:
		s.config = append(s.config, Setting{key, value})
	}
	s.log.Config = s.config
}

// readUnit takes metadata, as in "Unit B/s better=higher".
func (s *stream) readUnit(fields []string) {
	for i := 1; i < len(fields); i++ {
		if key, value, ok := strings.Cut(fields[i], "="); ok {
			_, tidy := benchunit.Tidy(1, fields[0])
			id := benchfmt.UnitMetadataKey{Unit: tidy, Key: key}
			s.log.Units[id] = &benchfmt.UnitMetadata{UnitMetadataKey: id, OrigUnit: fields[0], Value: value}
		}
	}
}

// add records the row that was just parsed.
func (s *stream) add(name []byte) {
	if !s.recap.open {
		s.log.Finished = false
	} else if !s.admitRecapped(name) {
		return
	}
	if s.series == nil {
		// go test always prints a heading, so a source with none is a prefix that changes from line to line.
		if len(s.config) == 0 {
			s.config = s.log.Config
		}
		id := s.config.id()
		if s.byConfig[id] == nil {
			s.byConfig[id] = map[string]*Series{}
			if s.configBytes += len(id); s.configBytes > maxConfigs {
				s.err = fmt.Errorf("line %d: the \"key: value\" lines change too often, past the limit of %d MiB; keep only the benchmark's own output", s.line, maxConfigs>>20)
			}
		}
		s.series = s.byConfig[id]
	}
	series := s.series[string(name)]
	for i, v := range s.row {
		if !(math.Abs(v.value) < 1e100) { // not a number, or one whose square would not be
			s.skip(s.here(fmt.Appendf(nil, "%s: %v %s", name, v.value, v.unit)))
			continue
		}
		if series == nil {
			series = &Series{Config: s.config, Name: string(name)}
			s.series[series.Name], s.log.Series = series, append(s.log.Series, series)
			s.shown.recapped = append(s.shown.recapped, s.recap.open)
		}
		// Rows nearly always give their units in one order.
		if i >= len(series.Metrics) || series.Metrics[i].Unit != string(v.unit) {
			i = slices.IndexFunc(series.Metrics, func(m Metric) bool { return m.Unit == string(v.unit) })
		}
		if i < 0 {
			if i = len(series.Metrics); i == maxUnits {
				s.err = fmt.Errorf("line %d: %s has over %d units", s.line, name, maxUnits)
				return
			}
			series.Metrics = append(series.Metrics, Metric{Unit: string(v.unit)})
			s.countSeries(1)
		}
		if s.valueCount++; s.valueCount > maxValues {
			s.err = fmt.Errorf("line %d: there are over %d values; pass a part of the file", s.line, maxValues)
		}
		series.Metrics[i].Values = append(series.Metrics[i].Values, v.value)
	}
}
