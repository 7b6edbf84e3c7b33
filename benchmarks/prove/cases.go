package main

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed testdata/*.txtar testdata/support
var testdata embed.FS

// correct is the kind of a control.
const correct = "correct"

// A suite is the cases of one package.
type suite struct {
	name       string
	origin     string // "std" or "whet"
	path       string // the package's directory in its origin
	benchmarks string // declarations that are added to its tests
	cases      []*testCase
}

// A testCase is a fast version of some of a package's functions.
type testCase struct {
	name, kind, description string
	bench                   string // a pattern
	code                    string // declarations
	witness                 string // the body of a func() bool that the mistake makes false
}

var (
	suiteHeader = regexp.MustCompile(`^(std|whet) (\S+)\n`)
	caseHeader  = regexp.MustCompile(`^// (\S+), Benchmark(\S+): (.+)\n`)
)

// loadSuites returns the suites, with only the cases whose name or kind matches filter.
func loadSuites(filter string) ([]*suite, error) {
	wanted, err := regexp.Compile(filter)
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(testdata, "testdata/*.txtar")
	if err != nil {
		return nil, err
	}
	var suites []*suite
	for _, name := range names {
		s, err := loadSuite(name, wanted)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(s.cases) > 0 {
			suites = append(suites, s)
		}
	}
	if len(suites) == 0 {
		return nil, fmt.Errorf("no case's name or kind matches %q", filter)
	}
	return suites, nil
}

func loadSuite(name string, wanted *regexp.Regexp) (*suite, error) {
	data, err := testdata.ReadFile(name)
	if err != nil {
		return nil, err
	}
	archive := txtar.Parse(data)
	header := suiteHeader.FindStringSubmatch(string(archive.Comment))
	if header == nil {
		return nil, fmt.Errorf("the first line must match %s", suiteHeader)
	}
	s := &suite{name: strings.TrimSuffix(path.Base(name), ".txtar"), origin: header[1], path: header[2]}
	s.benchmarks = string(archive.Comment[len(header[0]):])
	for _, file := range archive.Files {
		header := caseHeader.FindStringSubmatch(string(file.Data))
		if header == nil {
			return nil, fmt.Errorf("the first line of %s must match %s", file.Name, caseHeader)
		}
		c := &testCase{name: s.name + "/" + file.Name, kind: header[1], bench: benchmarkPattern(header[2]), description: header[3]}
		c.code, c.witness, _ = strings.Cut(string(file.Data[len(header[0]):]), "\nwitness:")
		if (c.witness == "") != (c.kind == correct) {
			return nil, fmt.Errorf("%s: a mistake has a witness, and a control has none", file.Name)
		}
		if wanted.MatchString(c.name) || wanted.MatchString(c.kind) {
			s.cases = append(s.cases, c)
		}
	}
	return s, nil
}

// benchmarkPattern selects one benchmark, given without its prefix, as in "Encode/256".
func benchmarkPattern(name string) string {
	parts := strings.Split("Benchmark"+name, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}
