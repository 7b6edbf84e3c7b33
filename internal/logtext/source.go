package logtext

import (
	"bytes"
	"slices"
	"strings"
)

// sources makes the names of sources, without allocating for one that it has made before.
type sources struct {
	known      map[string]string
	sourceKeys map[string]bool
	name       []byte
}

// maxRemembered bounds each table, for a log in which every line differs.
const maxRemembered = 4096

// ofPrefix returns outer, the source so far, with the names in a prefix added.
func (s *sources) ofPrefix(outer string, prefix []byte) string {
	s.name = append(s.name[:0], outer...)
	for rest := prefix[:min(len(prefix), longest)]; ; {
		// What runs into the line, as "loading..." does, is the program's own output.
		end := bytes.IndexAny(rest, " \t,")
		if end < 0 {
			if word, ok := bytes.CutSuffix(rest, []byte(":")); ok && isName(word) { // grep's "file:"
				s.add(word)
			}
			break
		}
		word := rest[:end]
		rest = rest[end+1:]
		if name := bareName(word); isName(name) {
			s.add(name)
		}
		// So is whatever follows a collector's name for the source.
		if len(s.name) > len(outer) && closesName(word) {
			break
		}
	}
	return s.intern()
}

// ofFields returns outer with the values of a record's naming fields added.
func (s *sources) ofFields(outer string, values [][]byte) string {
	s.name = append(s.name[:0], outer...)
	for _, value := range values {
		s.add(value[:min(len(value), longest)])
	}
	return s.intern()
}

func (s *sources) add(word []byte) {
	if len(s.name) > 0 && len(word) > 0 {
		s.name = append(s.name, ' ')
	}
	s.name = append(s.name, word...)
}

func (s *sources) intern() string {
	if len(s.name) == 0 {
		return ""
	}
	name, ok := s.known[string(s.name)]
	if !ok {
		if s.known == nil || len(s.known) == maxRemembered {
			s.known = map[string]string{}
		}
		name = string(s.name)
		s.known[name] = name
	}
	return name
}

// bareName drops the punctuation around a word, and keeps that of "api[812]".
func bareName(word []byte) []byte {
	word = bytes.TrimRight(word, ":|")
	if bytes.LastIndexByte(word, '[') > 0 {
		return word
	}
	return bytes.Trim(word, `[]()<>"`)
}

// isName reports whether a word of a prefix could say whose line it is, unlike
// a time, a level or an id that is new on each line.
func isName(word []byte) bool {
	switch {
	case len(word) == 0, isTime(word), classOf(word) != ordinary, bytes.IndexByte(word, '=') >= 0:
		return false
	case word[0] == '#': // a step of docker build
		return len(word) > 1
	case isDigit(word[0]) && isDuration(word):
		return false
	case bytes.Contains(word, []byte(".go:")): // where a logger was called
		return false
	}
	isHex := !slices.ContainsFunc(word, func(c byte) bool { return isLetter(c) && isNotHex(c) || c == '[' })
	hasLetter := slices.ContainsFunc(word, func(c byte) bool { return isLetter(c) || c >= 0x80 })
	const shortestID = 12 // so that "db-1" is a name
	return hasLetter && (!isHex || len(word) < shortestID)
}

func isDuration(word []byte) bool {
	return len(bytes.Trim(word, "0123456789.hmsµn")) == 0
}

// isSourceKey reports whether a field names the source of its record. Collectors
// spell these in many ways, as in "pod_name", "k8s.pod.name" and "PodName".
func (s *sources) isSourceKey(key []byte) bool {
	is, ok := s.sourceKeys[string(key)]
	if !ok {
		letters := strings.Map(func(r rune) rune {
			if r < 'a' || r > 'z' {
				return -1
			}
			return r
		}, strings.ToLower(string(key)))
		thing := strings.TrimSuffix(strings.TrimSuffix(letters, "name"), "id")
		is = letters == "pid" || slices.ContainsFunc([]string{"pod", "container", "logstream", "instance", "host", "package"},
			func(ending string) bool { return strings.HasSuffix(thing, ending) })
		if s.sourceKeys == nil || len(s.sourceKeys) == maxRemembered {
			s.sourceKeys = map[string]bool{}
		}
		s.sourceKeys[string(key)] = is
	}
	return is
}
