package optlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
)

// maxLine is far above the longest line seen, a generic's name of some 50 KB.
const maxLine = 16 << 20

type reader struct {
	dir      string
	packages map[string]pkg    // by directory
	dirs     map[string]string // by import path
	imports  map[string]bool
	fields   map[string]bool

	decisions    []Decision
	assembly     []Assembly
	flows        map[Position][]*flow // explanations that await their verdict
	flow         *flow                // the one being read
	inlined      map[Position]string  // the outermost call inlined at each position
	declarations map[Position]bool    // of functions, but not function literals
	functions    map[string]bool
	compiling    string // the name of the package that the messages are from
	jsonFile     string
}

type pkg struct{ path, name string }

// Read reads a log. It passes over messages that it does not know, since each
// release of the compiler adds some.
func Read(in io.Reader) (*Log, error) {
	r := &reader{
		packages: map[string]pkg{}, dirs: map[string]string{}, imports: map[string]bool{"unsafe": true}, fields: map[string]bool{},
		flows: map[Position][]*flow{}, inlined: map[Position]string{}, declarations: map[Position]bool{}, functions: map[string]bool{},
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "#"):
			r.directive(line)
		case strings.HasPrefix(line, "{"):
			r.record(line)
		case strings.HasPrefix(line, "\t"):
			r.instruction(line)
		case strings.Contains(line, " STEXT "):
			r.symbol(line)
		default:
			r.message(line)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading the compiler's log: %w", err)
	}
	if r.dir == "" {
		return nil, errors.New("not a compiler log recorded by whet")
	}
	return r.finish(), nil
}

func (r *reader) directive(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "#":
		// The go command heads each package's messages with "# PATH" or "# PATH [PATH.test]".
		importPath, _, _ := strings.Cut(rest, " ")
		r.compiling = r.packages[r.dirs[importPath]].name
	case "#dir":
		r.dir = cleanPath(rest)
	case "#import":
		r.imports[rest] = true
	case "#field":
		r.fields[rest] = true
	case "#package":
		if parts := strings.SplitN(rest, " ", 3); len(parts) == 3 {
			dir := cleanPath(parts[2])
			r.packages[dir], r.dirs[parts[0]], r.imports[parts[1]] = pkg{parts[0], parts[1]}, dir, true
		}
	}
}

// cleanPath writes a path as profiles do, with forward slashes on any system.
func cleanPath(name string) string {
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

// resolve makes a file name absolute, if it is one of the wanted packages'.
func (r *reader) resolve(name string) string {
	name = cleanPath(name)
	if path.IsAbs(name) || len(name) > 1 && name[1] == ':' {
		return name
	}
	// Under -trimpath a file is named by its import path, and its module's version.
	importPath := path.Dir(name)
	if module, rest, ok := strings.Cut(importPath, "@"); ok {
		_, sub, _ := strings.Cut(rest, "/")
		importPath = path.Join(module, sub)
	}
	if dir, ok := r.dirs[importPath]; ok {
		return path.Join(dir, path.Base(name))
	}
	return path.Join(r.dir, name)
}

// position parses FILE:LINE or FILE:LINE:COLUMN. After a //line directive
// the position in the generated file follows in brackets, and is dropped.
func (r *reader) position(text string) (Position, bool) {
	if i := strings.LastIndexByte(text, '['); i > 0 && strings.HasSuffix(text, "]") {
		text = text[:i]
	}
	rest, last, ok := cutNumber(text)
	if !ok {
		return Position{}, false
	}
	if file, line, ok := cutNumber(rest); ok {
		return Position{r.resolve(file), line, last}, true
	}
	return Position{r.resolve(rest), last, 0}, true
}

func cutNumber(text string) (before string, n int, ok bool) {
	before, digits, found := cutLast(text, ":")
	n, err := strconv.Atoi(digits)
	return before, n, found && err == nil
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}

// between returns what lies between a prefix and a suffix of text.
func between(text, prefix, suffix string) (string, bool) {
	text, hasPrefix := strings.CutPrefix(text, prefix)
	text, hasSuffix := strings.CutSuffix(text, suffix)
	return text, hasPrefix && hasSuffix
}

func (r *reader) message(line string) {
	where, text, _ := strings.Cut(line, ": ")
	at, ok := r.position(where)
	if !ok || r.escapeMessage(at, text) || r.inlineMessage(at, text) {
		return
	}
	switch text {
	case "Found IsInBounds":
		r.add(Decision{Kind: BoundsCheck, Position: at, Subject: "index"})
	case "Found IsSliceInBounds":
		r.add(Decision{Kind: BoundsCheck, Position: at, Subject: "slice"})
	case "generated nil check":
		r.add(Decision{Kind: NilCheck, Position: at})
	}
}

// add keeps a decision if it is in one of the wanted packages. Generic code is
// compiled with the package that uses it, so a log speaks of others too.
func (r *reader) add(d Decision) {
	if p, ok := r.packages[path.Dir(d.File)]; ok {
		d.Package = p.path
		d.Subject = r.tidy(d.Subject, d.File)
		r.decisions = append(r.decisions, d)
	}
}
