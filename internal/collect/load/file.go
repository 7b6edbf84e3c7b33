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
	"strings"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/plaintext"
)

// Requests are held in memory.
const (
	maxFile     = 256 << 20 // a body, a file of requests, or all the bodies that it names
	maxRequests = 500_000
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
// that editors call an .http file.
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
	p := fileParser{base: base, dir: filepath.Dir(name), bodies: map[string][]byte{},
		requestLine: regexp.MustCompile(`^(?:([A-Za-z]+)\s+)?((?:https?://|/)\S*)(?:\s+HTTP/[\d.]+)?$`)}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := p.parse(strings.TrimRight(line, "\r\n")); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if p.finish(); len(p.requests) == 0 {
		return nil, fmt.Errorf("%s holds no request; write one on each line, as in \"GET /path\"", name)
	}
	return p.requests, nil
}

type fileParser struct {
	base        Request
	dir         string
	requestLine *regexp.Regexp
	requests    []Request
	bodies      map[string][]byte // by file name
	included    int               // bytes in bodies

	current *Request // with only its own headers
	inBody  bool     // the blank line after the headers has passed
	body    []byte
}

func (p *fileParser) parse(line string) error {
	text := strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(text, "###"):
		p.finish()
	case p.body != nil:
		p.body = append(append(p.body, '\n'), line...)
	case text == "":
		p.inBody = p.current != nil
	case strings.HasPrefix(text, "#") || strings.HasPrefix(text, "//"):
	case p.requestLine.MatchString(text):
		p.finish()
		match := p.requestLine.FindStringSubmatch(text)
		return p.begin(strings.ToUpper(match[1]), match[2])
	case p.current == nil:
		return errors.New(`expected a request, as in "GET /path" or "POST http://host/path"`)
	case p.inBody && strings.HasPrefix(text, "< "):
		name := strings.TrimSpace(text[2:])
		if !filepath.IsAbs(name) {
			name = filepath.Join(p.dir, name)
		}
		return p.includeBody(name)
	case p.inBody && p.current.Method == http.MethodGet:
		return errors.New(`expected a request, since a GET has no body; write a space in a URL as %20`)
	case p.inBody:
		p.body = []byte(line)
	default:
		name, value, err := endpoint.ParseHeader(text)
		if err != nil {
			return fmt.Errorf("%w, and a body follows a blank line", err)
		}
		p.current.Header.Add(name, value)
	}
	if p.body != nil && p.requestLine.MatchString(text) && !strings.HasPrefix(text, "/") && !endpoint.IsURL(text[:min(len(text), len("https://"))]) {
		return errors.New(`a request follows a body; put a line of "###" between them`)
	}
	return nil
}

func (p *fileParser) includeBody(name string) (err error) {
	if _, known := p.bodies[name]; !known {
		p.bodies[name], err = ReadBody(name)
		if p.included += len(p.bodies[name]); p.included > maxFile {
			return fmt.Errorf("the bodies come to over the limit of %d MiB", maxFile>>20)
		}
	}
	p.current.Body = p.bodies[name]
	return err
}

func (p *fileParser) begin(method, target string) (err error) {
	if len(p.requests) == maxRequests {
		return fmt.Errorf("there are over %d requests; pass a part of the file", maxRequests)
	}
	r := Request{Method: cmp.Or(method, p.base.Method), Header: http.Header{}}
	if method == "" {
		r.Body = p.base.Body
	}
	if strings.HasPrefix(target, "/") {
		if p.base.URL == nil {
			return errors.New("a path needs a server; give its URL on the command line")
		}
		target = p.base.URL.Scheme + "://" + p.base.URL.Host + target
	}
	if r.URL, err = endpoint.Parse(target); err != nil {
		return err
	}
	if r.URL.User == nil && p.base.URL != nil && endpoint.SameOrigin(r.URL, p.base.URL) {
		r.URL.User = p.base.URL.User
	}
	p.current = &r
	return nil
}

func (p *fileParser) finish() {
	if r := p.current; r != nil {
		if p.body != nil {
			r.Body = bytes.TrimRight(p.body, "\n")
		}
		header := http.Header{}
		maps.Copy(header, p.base.Header)
		maps.Copy(header, r.Header)
		r.Header = header
		p.requests = append(p.requests, *r)
	}
	p.current, p.inBody, p.body = nil, false, nil
}
