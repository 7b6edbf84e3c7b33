package scangen

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	seed     = flag.Uint64("seed", 1, "of the random patterns")
	patterns = flag.Int("patterns", 80, "how many random patterns to try")
	keep     = flag.String("keep", "", "a directory for the generated program")
)

// everyday holds patterns of the kinds that programs have, with a method that must be written for each.
var everyday = map[string]string{
	`^(([0-9]+)y)?(([0-9]+)d)?(([0-9]+)m)?(([0-9]+)s)?(([0-9]+)ms)?$`:  "FindStringSubmatch",
	`^v?(0|[1-9]\d*)\.(\d+)(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?$`: "FindStringSubmatch",
	`^(?:(\w+)(?::(\w+))?@)?([a-z.]+)$`:                                "FindStringSubmatch",
	`^(\S+) "([^"]*)" (\d{3}) (.*)$`:                                   "FindStringSubmatch",
	`^[a-zA-Z_:][a-zA-Z0-9_:]*$`:                                       "MatchString",
	`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`:                                  "MatchString",
	`^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{12}$`:                           "Match",
	`(?i)^(true|ok|yes)$`:                                              "MatchString",
	`^$|^.{2,5}$`:                                                      "MatchString",
	`\.go$`:                                                            "MatchString",
	`<.*?>`:                                                            "MatchString",
	`\$\{(\w+)\}`:                                                      "FindAllStringSubmatch",
	`(.)([A-Z][a-z]+)`:                                                 "ReplaceAllString",
	`[^a-z0-9]+`:                                                       "ReplaceAllLiteralString",
	`\s*,\s*`:                                                          "Split",
	`\w+@\w+\.com`:                                                     "FindString",
}

// TestScannersAgreeWithRegexp builds one program from the functions for many
// patterns, which compares each with package regexp.
func TestScannersAgreeWithRegexp(t *testing.T) {
	p := program{names: map[string]string{}}
	all := slices.Sorted(maps.Keys(methods()))
	for _, pattern := range slices.Sorted(maps.Keys(everyday)) {
		if f, obstacle := p.add(pattern, everyday[pattern]); obstacle != 0 || f.Quadratic {
			t.Errorf("%#q: obstacle %d, quadratic %t", pattern, obstacle, f.Quadratic)
		}
	}
	rng := rand.New(rand.NewPCG(*seed, 0))
	written := 0
	for i := range *patterns {
		pattern := pick(rng, "^", "^", "") + randomPattern(rng, 2) + pick(rng, "$", "")
		for _, method := range []string{"MatchString", "FindStringSubmatch", all[i%len(all)]} {
			if _, obstacle := p.add(pattern, method); obstacle == 0 {
				written++
			}
		}
	}
	if written < *patterns {
		t.Errorf("only %d functions were written for %d patterns", written, *patterns)
	}
	p.run(t)
}

func TestObstacles(t *testing.T) {
	for _, c := range []struct {
		pattern   string
		obstacle  Obstacle
		quadratic bool
	}{
		{`\bgo\b`, Unsupported, false},
		{`(?m)^go$`, Unsupported, false},
		{`\pL+`, Unsupported, false},
		{`a*`, Unsupported, false},
		{`^(.*)\.go$`, Backtracks, false},
		{`<(.*?)>`, Backtracks, false},
		{`^(a+b+c+){40}`, TooLong, false},
		{`<[^>]*>`, 0, true},
		{`[a-z]\w*=`, 0, true},
		{`^(a+b|a)*$`, 0, true},
		{`"[^"]*"`, 0, false},
	} {
		p := program{names: map[string]string{}}
		if f, obstacle := p.add(c.pattern, "FindStringSubmatch"); obstacle != c.obstacle || f.Quadratic != c.quadratic {
			t.Errorf("%#q: obstacle %d, quadratic %t; want %d, %t", c.pattern, obstacle, f.Quadratic, c.obstacle, c.quadratic)
		}
	}
}

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

func randomPattern(rng *rand.Rand, depth int) (pattern string) {
	for range 1 + rng.IntN(3) {
		atom := pick(rng, "a", "b", "c", "-", "(?:ab)", `\$`, "é", `\d`, "[ab]", "[^a]", `[\w.]`, ".", "(?s:.)", "(?i:k)", `[é\x{fffd}]`)
		if depth > 0 && rng.IntN(5) < 2 {
			atom = randomPattern(rng, depth-1)
			for rng.IntN(3) == 0 {
				atom += "|" + pick(rng, randomPattern(rng, depth-1), randomPattern(rng, 0), "", "$")
			}
			atom = pick(rng, "(", "(", "(?:") + atom + ")"
		}
		pattern += atom + pick(rng, "", "", "", "", "", "?", "?", "*", "+", "{2}", "{1,3}", "{2,}")
	}
	return pattern
}

// A program collects generated functions.
type program struct {
	names            map[string]string // by source
	functions, table strings.Builder
}

func (p *program) add(pattern, method string) (Function, Obstacle) {
	parsed, obstacle := Parse(pattern)
	if obstacle != 0 {
		return Function{}, obstacle
	}
	const template = "${1}_$2$$$0"
	f, obstacle := parsed.Write(Call{Method: method, Template: template}, "Text", p.declare)
	if obstacle == 0 {
		fmt.Fprintf(&p.table, "{%q, %q, %q, %s},\n", pattern, method, template, f.Name)
	}
	return f, obstacle
}

func (p *program) declare(name, source string) string {
	if p.names[source] == "" {
		p.names[source] = fmt.Sprint(name, len(p.names))
		p.functions.WriteString(os.Expand(source, func(ref string) string {
			if ref == "name" {
				return p.names[source]
			}
			return path.Base(ref)
		}) + "\n\n")
	}
	return p.names[source]
}

func (p *program) run(t *testing.T) {
	dir := *keep
	if dir == "" {
		dir = t.TempDir()
	}
	source := fmt.Sprintf(`package main
		import ("bytes"; "strings"; "unicode/utf8")
		var _, _, _ = bytes.Equal, strings.Cut, utf8.Valid
		var scanners = []scanner{
		%s}
		%s`, &p.table, &p.functions)
	driver, err := os.ReadFile("testdata/main.go")
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"go.mod": "module scanners\ngo 1.22\n", "main.go": string(driver), "scanners.go": source} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-gcflags=-N -l", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
