package benchlog

import "bytes"

// markers finds the lines that show how a log has wrapped go test's output.
type markers struct {
	settled bool // a heading, or a row that begins its line, has shown it
	row     row
}

func (m *markers) find(line []byte) int {
	// A line that begins with "Benchmark" may still have a prefix: the name of a job.
	if !m.settled && bytes.HasPrefix(line, []byte(namePrefix)) && m.isRow(line) {
		m.settled = true
		return 0
	}
	// Most lines are rows, which end in a unit.
	if m.settled && bytes.HasSuffix(line, []byte("/op")) {
		return -1
	}
	start := headingStart(line)
	isHeading := start >= 0
	if start < 0 {
		// A package that did not build has no heading.
		start = bytes.Index(line, []byte("FAIL\t"))
		if start > 0 && !bytes.HasSuffix(line, []byte(" failed]")) {
			start = -1
		}
	}
	// Rows are all that grep leaves. After a heading, one that is wrapped in another way is a quotation.
	if start < 0 && !m.settled {
		if i := bytes.LastIndex(line, []byte(namePrefix)); i >= 0 && m.isRow(line[i:]) {
			start = bytes.Index(line, []byte(namePrefix))
			if !m.isRow(line[start:]) { // a CI step can be called "Benchmarks"
				start = i
			}
		}
	}
	if start < 0 || isQuotation(line[:start]) {
		return -1
	}
	m.settled = m.settled || isHeading
	return start
}

// headingStart finds the "goos: linux" with which go test begins.
func headingStart(line []byte) int {
	i := bytes.Index(line, []byte("goos: "))
	if i < 0 {
		return -1
	}
	system := bytes.TrimSpace(line[i+len("goos: "):])
	if len(system) == 0 || bytes.ContainsFunc(system, func(r rune) bool { return r != '9' && (r < 'a' || r > 'z') }) {
		return -1
	}
	return i
}

func (m *markers) isRow(line []byte) bool {
	_, rest := nextField(line)
	return m.row.parse(rest)
}

// isQuotation reports whether what follows lead is commented out, or was printed by b.Log.
func isQuotation(lead []byte) bool {
	first, _ := nextField(lead)
	return string(first) == "#" || string(first) == "//" || bytes.Contains(lead, []byte("_test.go:"))
}
