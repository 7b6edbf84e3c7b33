package logtext

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// A record is the text fields of one entry in a structured log, at any nesting.
type record struct {
	fields []field
	names  [][]byte // the values of the fields that name its source
	nested []nesting
}

type field struct {
	key, value []byte
	quoted     bool // value has its quotation marks, and any escapes
}

// A nesting is an open object or array, with how much of the record preceded it.
type nesting struct {
	bracket       byte
	key           []byte
	fields, names int
}

// Bounds on what is kept of one record. Real ones stay far below them.
const (
	maxNames   = 8
	maxNesting = 100
	maxFields  = 100_000
)

func (s *scanner) mayBeRecord(text []byte) bool {
	// logfmt quotes a message only if it must.
	return bytes.IndexByte(text, '"') >= 0 || len(s.messageKeys) > 0 && bytes.IndexByte(text, '=') >= 0
}

// unwrapRecords unwraps the messages of the JSON or logfmt in a line, and reports
// whether there were any. It picks out strings and brackets and checks no
// syntax, since a record may stand behind a prefix, or be cut short.
func (s *scanner) unwrapRecords(line Line, depth int) (taken bool, err error) {
	r := &s.records[depth]
	r.fields, r.names, r.nested = r.fields[:0], r.names[:0], r.nested[:0]
	text := line.Text
	start := recordStart(text)
	if start > 0 {
		line.Source = s.sources.ofPrefix(line.Source, text[:start])
	}
	flush := func(from nesting) {
		var found bool
		found, err = s.unwrapFields(line, r.fields[from.fields:], r.names, depth)
		taken = taken || found
		r.fields, r.names = r.fields[:from.fields], r.names[:from.names]
	}
	var key []byte
	for i := start; i < len(text) && err == nil; i++ {
		switch c := text[i]; c {
		case '"':
			value := text[i : i+quotedLen(text[i:])]
			i += len(value) - 1
			if rest := bytes.TrimLeft(text[i+1:], " "); len(rest) > 0 && rest[0] == ':' {
				key = bytes.Trim(value, `"`)
			} else {
				s.addField(r, field{key, value, true})
			}
		case '=':
			key = text[wordStart(text, i):i]
			if value, _, _ := bytes.Cut(text[i+1:], []byte(" ")); !bytes.HasPrefix(value, []byte(`"`)) {
				s.addField(r, field{key, value, false})
				i, key = i+len(value), nil
			}
		case '{', '[':
			if len(r.nested) < maxNesting {
				r.nested = append(r.nested, nesting{c, key, len(r.fields), len(r.names)})
			}
		case '}', ']':
			if n := len(r.nested); n > 0 {
				closed := r.nested[n-1]
				// An export is often an array, of which each object is a record.
				if r.nested = r.nested[:n-1]; c == '}' && n > 1 && r.nested[n-2].bracket == '[' {
					flush(closed)
				}
			}
		}
		if len(r.fields) == maxFields && err == nil {
			flush(nesting{names: len(r.names)})
			for j := range r.nested {
				r.nested[j].fields = 0
			}
		}
	}
	if err == nil {
		flush(nesting{})
	}
	return taken, err
}

// recordStart returns the length of the prefix before a line's record.
func recordStart(text []byte) int {
	i := max(bytes.IndexAny(text, `{"=`), 0)
	if text[i] == '"' {
		return i
	}
	return wordStart(text, i)
}

// wordStart returns where the word that ends at end begins.
func wordStart(text []byte, end int) int {
	start := end
	for start > max(end-longest, 0) && !isBlank(text[start-1]) {
		start--
	}
	return start
}

// quotedLen measures the string literal that text begins with.
func quotedLen(text []byte) int {
	for at := 1; ; {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return len(text)
		}
		backslashes := n - len(bytes.TrimRight(text[at:at+n], `\`))
		if at += n + 1; backslashes%2 == 0 {
			return at
		}
	}
}

// text returns a field's value as the program wrote it, or nil if it is malformed.
func (f field) text() []byte {
	switch n := len(f.value); {
	case !f.quoted:
		return f.value
	case n < 2 || f.value[n-1] != '"':
		return nil
	case bytes.IndexByte(f.value, '\\') < 0:
		return f.value[1 : n-1]
	}
	// logfmt quotes as Go does, and JSON has a few escapes that Go lacks.
	text, err := strconv.Unquote(string(f.value))
	if err != nil && json.Unmarshal(f.value, &text) != nil {
		return nil
	}
	return []byte(text)
}

func (s *scanner) addField(r *record, f field) {
	r.fields = append(r.fields, f)
	key := f.key
	if string(key) == "name" && len(r.nested) > 0 { // as in "pod": {"name": "api"}
		key = r.nested[len(r.nested)-1].key
	}
	if len(r.names) < maxNames && s.sources.isSourceKey(key) {
		r.names = append(r.names, f.text())
	}
}

// dockerFragment is the size at which Docker cuts a line.
const dockerFragment = 16 << 10

// unwrapFields unwraps a record's messages, and reports whether it has any.
func (s *scanner) unwrapFields(in Line, fields []field, names [][]byte, depth int) (taken bool, err error) {
	find := func(key string) (field, bool) {
		i := slices.IndexFunc(fields, func(f field) bool { return string(f.key) == key })
		if i < 0 {
			return field{}, false
		}
		return fields[i], true
	}
	in.Source = s.sources.ofFields(in.Source, names)
	if _, isEvent := find("Action"); isEvent { // of go test -json
		if output, ok := find("Output"); ok {
			return true, s.addFragment(in, fragment{text: output.text()}, depth)
		}
	}
	if stream, isDocker := find("stream"); isDocker {
		if log, ok := find("log"); ok {
			// A shipper that keeps Docker's fields may drop the newline.
			text := log.text()
			return true, s.addFragment(in, fragment{stream: stream.value, text: text, ends: len(text) < dockerFragment}, depth)
		}
	}
	for _, f := range fields {
		in.Text = f.text()
		if !s.messageKeys[string(f.key)] {
			if !s.holdsMarker(in.Text, depth) {
				continue
			}
			s.learnKey(f.key)
		}
		if err := s.unwrapMessage(in, depth); err != nil {
			return true, err
		}
		taken = true
	}
	return taken, nil
}

func (s *scanner) learnKey(key []byte) {
	if s.messageKeys == nil {
		s.messageKeys = map[string]bool{}
	}
	if len(key) > 0 && len(s.messageKeys) < maxRemembered {
		s.messageKeys[string(key)] = true
	}
}

// holdsMarker reports whether a value has a marker in it, perhaps inside a further record.
func (s *scanner) holdsMarker(value []byte, depth int) bool {
	for line := range bytes.Lines(value) {
		line = withoutTerminalCodes(bytes.TrimRight(line, "\r\n"))
		if s.Marker(line) >= 0 {
			return true
		}
		for depth+1 < maxDepth {
			start := bytes.IndexByte(line, '"')
			if start < 0 {
				break
			}
			end := start + quotedLen(line[start:])
			if s.holdsMarker(field{value: line[start:end], quoted: true}.text(), depth+1) {
				return true
			}
			line = line[end:]
		}
	}
	return false
}
