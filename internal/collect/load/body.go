package load

import (
	"bytes"
	"fmt"
	"mime"
	"regexp"
	"strings"
)

// A bodyLine is a line of a body in a file of requests, or the file that it names.
type bodyLine struct {
	text     string
	included []byte // not nil for a file, which is sent as it is
}

func mediaType(contentType string) string {
	name, _, _ := mime.ParseMediaType(contentType)
	return name
}

func isMultipart(media string) bool { return strings.HasPrefix(media, "multipart/") }

// joinBody puts a body's lines together as editors do, which depends on its type.
func joinBody(lines []bodyLine, media string) []byte {
	for len(lines) > 0 && lines[len(lines)-1].included == nil && strings.TrimSpace(lines[len(lines)-1].text) == "" {
		lines = lines[:len(lines)-1]
	}
	if len(lines) == 1 && lines[0].included != nil {
		return lines[0].included // shared by all the requests that name it
	}
	newline, typed := "\n", true
	if isMultipart(media) {
		newline = "\r\n"
	}
	var parts [][]byte
	for _, line := range lines {
		if line.included != nil {
			parts, typed = append(parts, line.included), false
		} else {
			parts = append(parts, []byte(line.text))
		}
	}
	body := bytes.Join(parts, []byte(newline))
	if len(lines) > 0 && lines[len(lines)-1].included == nil {
		body = bytes.TrimRight(body, " \t")
	}
	switch {
	case isMultipart(media), media == "application/x-ndjson" && !bytes.HasSuffix(body, []byte("\n")):
		return append(body, newline...)
	case media == "application/x-www-form-urlencoded" && typed:
		return encodeForm(body)
	}
	return body
}

// A form may be laid out with a field on each line, and spaces around its signs.
var (
	formLayout  = regexp.MustCompile(`\s*([&=])\s*`)
	formEscaped = regexp.MustCompile(`[^!-~]+`)
)

func encodeForm(body []byte) []byte {
	return formEscaped.ReplaceAllFunc(formLayout.ReplaceAll(bytes.TrimSpace(body), []byte("$1")), func(text []byte) (escaped []byte) {
		for _, b := range text {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
		return escaped
	})
}
