package load

import (
	"bufio"
	"bytes"
	"errors"
	"net/http"
	"strconv"
)

// A header is the little that the lean client needs of a response's header. It
// accepts what net/http accepts, without allocating.
type header struct {
	status   int
	length   int64 // of the body, or -1 if it is not given
	chunked  bool
	closes   bool   // the connection is not to be used again
	location string // of a redirect

	size int    // bytes read so far
	long []byte // holds a line that does not fit in the reader's buffer
	text []byte // from which the fields were read, or empty
}

const maxHeader = 1 << 20

// These do not quote the response, which may hold cookies.
var (
	errNotHTTP1   = errors.New("the answer is not HTTP/1.1; try https:// or --h2c")
	errLongHeader = errors.New("the response's header is over 1 MiB")
	errFraming    = errors.New("the response's Content-Length or Transfer-Encoding is malformed")
)

// read reads a final response's header, passing over interim ones such as 103.
func (h *header) read(r *bufio.Reader) error {
	// A server under load repeats itself, but for the date once a second.
	arrived, _ := r.Peek(r.Buffered())
	if len(h.text) > 0 && bytes.HasPrefix(arrived, h.text) {
		h.size, _ = r.Discard(len(h.text))
		return nil
	}
	for h.size, h.text = 0, h.text[:0]; ; {
		if err := h.readOne(r); err != nil {
			return err
		}
		if h.status/100 != 1 || h.status == http.StatusSwitchingProtocols {
			break
		}
	}
	// Any further read has overwritten what had arrived.
	if h.size <= len(arrived) {
		h.text = append(h.text, arrived[:h.size]...)
	}
	return nil
}

func (h *header) readOne(r *bufio.Reader) error {
	// An HTTP/2 server opens with a frame, and may never send the end of a line.
	if first, err := r.Peek(1); err == nil && first[0] != 'H' {
		return errNotHTTP1
	}
	line, err := h.line(r)
	if err != nil {
		return err
	}
	version, rest, _ := bytes.Cut(line, []byte(" "))
	code, _, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
	status, err := strconv.ParseUint(string(code), 10, 16)
	if err != nil || len(code) != 3 || !bytes.HasPrefix(version, []byte("HTTP/1.")) {
		return errNotHTTP1
	}
	*h = header{status: int(status), length: -1, size: h.size, long: h.long, text: h.text}
	old, keepAlive := string(version) == "HTTP/1.0", false
	for {
		if line, err = h.line(r); err != nil || len(line) == 0 {
			h.closes = h.closes || old && !keepAlive
			return err
		}
		name, value, isField := bytes.Cut(line, []byte(":"))
		value = bytes.Trim(value, " \t")
		switch {
		case line[0] == ' ' || line[0] == '\t': // it continues the field before
		case !isField:
			return errNotHTTP1
		case is(name, "Content-Length"):
			length, err := strconv.ParseUint(string(value), 10, 63)
			if err != nil || h.length >= 0 && h.length != int64(length) {
				return errFraming
			}
			h.length = int64(length)
		case is(name, "Transfer-Encoding") && !old:
			if h.chunked || !is(value, "chunked") {
				return errFraming
			}
			h.chunked = true
		case is(name, "Connection"):
			h.closes, keepAlive = h.closes || lists(value, "close"), keepAlive || lists(value, "keep-alive")
		case is(name, "Location") && isRedirect(h.status) && h.location == "":
			h.location = string(value)
		}
	}
}

// line returns the next line without its CRLF or LF. It is valid until the next call.
func (h *header) line(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		for h.long = append(h.long[:0], line...); errors.Is(err, bufio.ErrBufferFull) && len(h.long) <= maxHeader; {
			line, err = r.ReadSlice('\n')
			h.long = append(h.long, line...)
		}
		line = h.long
	}
	if h.size += len(line); h.size > maxHeader {
		return nil, errLongHeader
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

func is(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

func lists(value []byte, word string) bool {
	for len(value) > 0 {
		var item []byte
		if item, value, _ = bytes.Cut(value, []byte(",")); is(bytes.TrimSpace(item), word) {
			return true
		}
	}
	return false
}
