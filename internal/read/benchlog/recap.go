package benchlog

import (
	"bytes"
	"strings"
)

// A recap is the summary with which gotestsum ends. go test never says that a
// benchmark passed, so the summary lists each as failed, and prints its rows:
//
//	=== Failed
//	=== FAIL: cart BenchmarkEncode (unknown)
//	BenchmarkEncode-8   1000   100.1 ns/op
//
//	DONE 1 tests, 1 failure in 7.104s
//
// In most of gotestsum's formats the rows were shown before. In the others they were not.
type recap struct {
	open bool
	pkg  string
}

// shown knows which benchmarks have had rows outside any recap.
type shown struct {
	recapped []bool          // for each series, whether a recap began it
	names    map[string]bool // of the others, among the first indexed series
	indexed  int
}

// readRecap reports whether a line is one of a recap's headings.
func (s *stream) readRecap(line []byte) bool {
	if bytes.HasPrefix(line, []byte("DONE ")) {
		s.recap = recap{}
		return true
	}
	heading, ok := bytes.CutPrefix(line, []byte("=== "))
	if !ok {
		return false
	}
	switch words := strings.Fields(string(heading)); {
	case len(words) == 1 && (words[0] == "Failed" || words[0] == "Skipped"):
		s.recap.open = true
	case len(words) == 1 && words[0] == "Errors": // of the build
		s.fail(line)
	case len(words) > 2 && words[0] == "FAIL:":
		s.recap.pkg = words[1]
		if !strings.HasPrefix(words[2], namePrefix) {
			s.fail(line)
		}
	}
	return true
}

// admitRecapped reports whether a row in a recap is new, and if so enters its package.
func (s *stream) admitRecapped(name []byte) bool {
	if s.shown.names == nil {
		s.shown.names = map[string]bool{}
	}
	for ; s.shown.indexed < len(s.log.Series); s.shown.indexed++ {
		if !s.shown.recapped[s.shown.indexed] {
			s.shown.names[s.log.Series[s.shown.indexed].Name] = true
		}
	}
	if s.shown.names[string(name)] {
		return false
	}
	if s.recap.pkg != "" {
		s.set("pkg", s.recap.pkg)
	}
	return true
}
