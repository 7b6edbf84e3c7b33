package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/plaintext"
)

// Requests are held in memory.
const (
	maxFile     = 256 << 20 // a body, a file of requests, or all the bodies that it names
	maxRequests = 500_000
	maxTarget   = 64 << 10 // a URL
)

// ReadBody reads a file that is to be sent as it is.
func ReadBody(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", name, maxFile>>20)
	}
	return data, err
}

// ReadRequests reads a file of requests: a list of URLs or paths, or the form
// that editors call an .http file, as JetBrains' and VS Code's clients send it.
//
//	GET /search?q=whet
//	###
//	POST /orders
//	Content-Type: application/json
//
//	{"item": 7}
//
// Whatever a request leaves out comes from base, whose URL may be nil.
func ReadRequests(name string, base Request) ([]Request, error) {
	data, err := ReadBody(name)
	if err == nil {
		data, err = io.ReadAll(plaintext.NewReader(bytes.NewReader(data)))
	}
	if err != nil {
		return nil, err
	}
	return parseRequests(name, string(data), base)
}

func parseRequests(name, text string, base Request) ([]Request, error) {
	p := fileParser{base: base, dir: filepath.Dir(name), bodies: map[string][]byte{}, variables: map[string]string{}}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if countRequests(text) > maxRequests {
		return nil, fmt.Errorf("%s: %w", name, errTooMany)
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := p.parse(strings.TrimRight(line, "\r\n")); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if p.section == inScript {
		return nil, fmt.Errorf("%s:%d: %w", name, number, errOpenScript)
	}
	if p.finish(); len(p.requests) == 0 {
		return nil, fmt.Errorf("%s holds no request; write one on each line, as in \"GET /path\"", name)
	}
	return p.requests, nil
}

var errTooMany = fmt.Errorf("there are over %d requests; pass a part of the file", maxRequests)

// countRequests counts the lines that plainly start one, so that a file with too
// many is refused without first building all that would fit.
func countRequests(text string) (n int) {
	for line := range strings.Lines(text) {
		target := strings.TrimPrefix(strings.TrimLeft(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), " ")
		if strings.HasPrefix(target, "http") || strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") {
			n++
		}
	}
	return n
}

// A section is the part of a request that the parser has reached.
type section int

const (
	between section = iota // no request is open
	inTarget
	inHeaders
	inBody
	afterBody
	inScript
)

type fileParser struct {
	base      Request
	dir       string
	requests  []Request
	variables map[string]string
	bodies    map[string][]byte // by file name
	added     int               // bytes that files and variables have brought in

	section section
	current Request // with only its own headers
	target  string
	indent  int // of the request's first line
	body    []bodyLine
}

var (
	requestLine = regexp.MustCompile(`^(?:([A-Za-z]+)\s+)?((?:https?://|/)\S*)(?:\s+HTTP/[\d.]+)?$`)
	// Where nothing else can stand, "http://" may be left out.
	hostLine   = regexp.MustCompile(`^([A-Z]+)\s+(\S+)(?:\s+HTTP/[\d.]+)?$`)
	targetLine = regexp.MustCompile(`^([?&/]\S*)(?:\s+HTTP/[\d.]+)?$`)
	definition = regexp.MustCompile(`^@([^\s=]+)\s*=\s*(.*)$`)
	reference  = regexp.MustCompile(`\{\{[^{}]+\}\}`)
	// An editor runs these on the response, or saves it. They are not sent.
	responseLine = regexp.MustCompile(`^(?:>\s+\{%.*|>\s+\S+\.js|>>!?\s+\S+|<>\s+\S+)$`)
)

func (p *fileParser) parse(line string) (err error) {
	switch text := strings.TrimSpace(line); {
	case strings.HasPrefix(text, "###"):
		if p.section == inScript {
			return errOpenScript
		}
		p.finish()
		return nil
	case p.section == inScript, p.section != between && strings.IndexAny(text, "<>") == 0 && responseLine.MatchString(text):
		opens := p.section == inScript || strings.Contains(text, "{%")
		if p.section = afterBody; opens && !strings.Contains(text, "%}") {
			p.section = inScript
		}
		return nil
	case strings.HasPrefix(text, "#"), strings.HasPrefix(text, "//"):
		return nil
	}
	if line, err = p.expand(line); err != nil {
		return err
	}
	text := strings.TrimSpace(line)
	indent := strings.Index(line, text)
	switch {
	case p.body != nil && p.section == inBody:
		return p.addToBody(line, text)
	case text == "":
		if p.section == inTarget || p.section == inHeaders {
			p.section = inBody
		}
		return nil
	// A list may have a path on each line, so one that goes on is indented further.
	case p.section == inTarget && (text[0] != '/' || indent > p.indent) && targetLine.MatchString(text):
		return p.setTarget(p.target + targetLine.FindStringSubmatch(text)[1])
	case text[0] == '@' && definition.MatchString(text):
		return p.define(definition.FindStringSubmatch(text))
	}

	match := requestLine.FindStringSubmatch(text)
	if match == nil && p.section == between {
		match = hostLine.FindStringSubmatch(text)
	}
	// Under a Content-Type of its own, a bare URL is the body, as in text/uri-list.
	typed := p.section == inBody && p.current.Header.Get("Content-Type") != ""
	switch {
	case match != nil && (match[1] != "" || !typed || p.current.Method == http.MethodGet):
		p.finish()
		p.indent = indent
		return p.begin(strings.ToUpper(match[1]), match[2])
	case strings.HasPrefix(text, "< {%"):
		return errors.New("whet runs no script before a request; define its variables with \"@name = value\"")
	case p.section == between, p.section == afterBody:
		return errors.New(`expected a request, as in "GET /path" or "POST http://host/path"`)
	case p.section == inBody && p.current.Method == http.MethodGet && !typed:
		return errors.New(`expected a request, since a GET without a Content-Type has no body; write a space in a URL as %20`)
	case p.section == inBody:
		return p.addToBody(line, text)
	case text[0] == '@': // vegeta's way to name a body
		p.section = afterBody
		return p.include(text[1:])
	}
	p.section = inHeaders
	return p.addHeader(text)
}

var errOpenScript = errors.New(`a response handler has no "%}" to end it`)

func (p *fileParser) define(match []string) error {
	name, value := match[1], match[2]
	// One editor would use the nearest definition, and another the last.
	if old, known := p.variables[name]; known && old != value {
		return fmt.Errorf("@%s already has another value; give this one a name of its own", name)
	}
	p.variables[name] = value
	return nil
}

// expand replaces each {{name}} by its value.
func (p *fileParser) expand(line string) (_ string, err error) {
	if !strings.Contains(line, "{{") {
		return line, nil
	}
	line = reference.ReplaceAllStringFunc(line, func(text string) string {
		name := strings.Trim(text, "{} \t")
		value, known := p.variables[name]
		if !known && err == nil {
			err = fmt.Errorf("{{%.40s}} has no value; define it above with \"@name = value\", or put a body that holds such braces in a file of its own, as \"< FILE\"", name)
		}
		if err = cmp.Or(err, p.charge(len(value))); err != nil {
			return ""
		}
		return value
	})
	return line, err
}

func (p *fileParser) charge(size int) error {
	if p.added += size; p.added > maxFile {
		return fmt.Errorf("the bodies and variables come to over the limit of %d MiB", maxFile>>20)
	}
	return nil
}

func (p *fileParser) addHeader(text string) error {
	name, value, err := endpoint.ParseHeader(text)
	if err != nil {
		return fmt.Errorf("%w, and a body follows a blank line", err)
	}
	if name == "X-Request-Type" && strings.EqualFold(value, "GraphQL") {
		return errors.New("whet does not build GraphQL requests; write the JSON that is to be sent")
	}
	// Editors take a user and a password here, and work out the header.
	if words := strings.Fields(value); name == "Authorization" && len(words) > 1 {
		switch scheme, credentials := strings.ToLower(words[0]), strings.Join(words[1:min(len(words), 3)], ":"); {
		case scheme == "basic" && strings.Contains(credentials, ":"):
			value = endpoint.Basic(strings.Join(append([]string{credentials}, words[min(len(words), 3):]...), " "))
		case len(words) > 2 && !strings.Contains(words[1], "=") && slices.Contains([]string{"digest", "aws", "cognito", "ntlm"}, scheme):
			return fmt.Errorf("whet cannot work out %s authentication; give the finished header", words[0])
		}
	}
	p.current.Header.Add(name, value)
	return nil
}

func (p *fileParser) mediaType() string {
	return mediaType(cmp.Or(p.current.Header.Get("Content-Type"), p.base.Header.Get("Content-Type")))
}

func (p *fileParser) addToBody(line, text string) error {
	if name, ok := strings.CutPrefix(line, "< "); ok {
		return p.include(name)
	}
	if strings.HasPrefix(line, "<@") {
		return errors.New(`whet puts no variables into a file; write "< FILE" to send it as it is`)
	}
	if p.body != nil && requestLine.MatchString(text) && !strings.HasPrefix(text, "/*") {
		switch media := p.mediaType(); {
		case isMultipart(media), media == "text/uri-list":
		case len(p.body) <= 2 && p.body[0].included != nil && p.body[len(p.body)-1].text == "":
			// A file that stands alone is the whole body, so this can only be the next request.
			p.section = afterBody
			return p.parse(line)
		case line == text && text != "/>": // an indented one is the body's own
			return errors.New(`a request follows a body; put a line of "###" between them`)
		}
	}
	p.body = append(p.body, bodyLine{text: line})
	return nil
}

func (p *fileParser) include(name string) (err error) {
	if name = strings.TrimSpace(name); !filepath.IsAbs(name) {
		name = filepath.Join(p.dir, name)
	}
	data, known := p.bodies[name]
	if !known {
		if data, err = ReadBody(name); err != nil {
			return err
		}
		p.bodies[name] = data
	}
	p.body = append(p.body, bodyLine{included: data})
	// A file that is a whole body is held once, however many requests name it.
	if known && len(p.body) == 1 {
		return nil
	}
	return p.charge(len(data))
}

func (p *fileParser) begin(method, target string) error {
	if len(p.requests) == maxRequests {
		return errTooMany
	}
	if slices.Contains([]string{"GRAPHQL", "GRPC", "WEBSOCKET"}, method) {
		return fmt.Errorf("%s is an editor's own kind of request, and whet sends only plain HTTP", method)
	}
	p.section, p.current = inTarget, Request{Method: cmp.Or(method, p.base.Method), Header: http.Header{}}
	if method == "" {
		p.current.Body = p.base.Body
	}
	return p.setTarget(target)
}

func (p *fileParser) setTarget(target string) (err error) {
	if len(target) > maxTarget {
		return fmt.Errorf("the URL is over the limit of %d KiB", maxTarget>>10)
	}
	if p.target = target; strings.HasPrefix(target, "/") {
		if p.base.URL == nil {
			return errors.New("a path needs a server; give its URL on the command line")
		}
		target = p.base.URL.Scheme + "://" + p.base.URL.Host + target
	}
	r := &p.current
	if r.URL, err = endpoint.Parse(target); err != nil {
		return err
	}
	if r.URL.User == nil && p.base.URL != nil && endpoint.SameOrigin(r.URL, p.base.URL) {
		r.URL.User = p.base.URL.User
	}
	return nil
}

func (p *fileParser) finish() {
	if r := p.current; p.section != between {
		if p.body != nil {
			r.Body = joinBody(p.body, p.mediaType())
		}
		r.Header = http.Header{}
		maps.Copy(r.Header, p.base.Header)
		maps.Copy(r.Header, p.current.Header)
		p.requests = append(p.requests, r)
	}
	p.section, p.body = between, nil
}
