package benchlog

import (
	"bytes"
	"slices"
	"strconv"
)

// A row is the values of one result. Its units point into the line.
type row []measure

type measure struct {
	value float64
	unit  []byte
}

// parse reads an iteration count and then values with their units, and reports
// whether that is all there is.
func (r *row) parse(text []byte) bool {
	count, text := nextField(text)
	if len(count) == 0 || slices.ContainsFunc(count, func(c byte) bool { return !isDigit(c) }) {
		return false
	}
	return r.parseValues(text)
}

func (r *row) parseValues(text []byte) bool {
	for *r = (*r)[:0]; ; {
		var number, unit []byte
		if number, text = nextField(text); len(number) == 0 {
			return len(*r) > 0
		}
		value, err := parseNumber(number)
		// A unit that ends in a slash was cut off with the file.
		if unit, text = nextField(text); err != nil || len(unit) == 0 || unit[len(unit)-1] == '/' {
			return false
		}
		*r = append(*r, measure{value, unit})
	}
}

// parseEnd reads numbers that follow other output. It is stricter than parse,
// so as not to take that output for a result: the numbers must start with the
// time, or be set out with tabs as go test does.
func (r *row) parseEnd(line []byte) bool {
	before, _, found := bytes.Cut(line, []byte(" ns/op"))
	if !found {
		return bytes.ContainsRune(bytes.TrimSpace(line), '\t') && r.parse(line)
	}
	start := bytes.LastIndexAny(before, " \t") + 1
	count := bytes.TrimRight(before[:start], " \t")
	// "1 234 ns/op" after a count could be one number with its thousands set apart.
	separate := bytes.ContainsRune(before[len(count):start], '\t') || r.parse(line)
	return separate && len(count) > 0 && isDigit(count[len(count)-1]) && r.parseValues(line[start:])
}

// parseNumber is strconv.ParseFloat, with a short cut for the whole numbers that most values are.
func parseNumber(text []byte) (float64, error) {
	const exactDigits = 15
	whole := 0.0
	for i, c := range text {
		if !isDigit(c) || i == exactDigits {
			return strconv.ParseFloat(string(text), 64)
		}
		whole = whole*10 + float64(c-'0')
	}
	return whole, nil
}

func nextField(text []byte) (field, rest []byte) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
