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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whet/whet/internal/endpoint"
)

// maxFile bounds a body and a file of requests, which are held in memory.
const maxFile = 256 << 20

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
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	p := fileParser{base: base, dir: filepath.Dir(name),
		requestLine: regexp.MustCompile(`^(?:([A-Za-z]+)\s+)?((?:https?://|/)\S*)(?:\s+HTTP/[\d.]+)?$`)}
	number := 0
	for line := range strings.Lines(string(data)) {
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
		body, err := ReadBody(name)
		p.current.Body = body
		return err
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

func (p *fileParser) begin(method, target string) (err error) {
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
