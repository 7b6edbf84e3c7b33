package logtext

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// This file reads the two forms of export whose records span lines: indented JSON, and CSV.

// An indentedRecord is a JSON object of which some lines have been read.
type indentedRecord struct {
	Line
	indent int // of its braces
}

// gatherIndented reports whether a line is part of an indented JSON object, and
// unwraps the object when it ends.
func (s *scanner) gatherIndented(line Line) (taken bool, err error) {
	r := &s.indented
	if len(r.Text) == 0 && !bytes.HasSuffix(line.Text, []byte("{")) {
		return false, nil
	}
	text := bytes.TrimSpace(line.Text)
	if len(r.Text) == 0 {
		if len(bytes.TrimLeft(text, "[ ")) > 1 {
			return false, nil
		}
		r.Number, r.indent = line.Number, bytes.IndexByte(line.Text, text[0])
	}
	// A line with a blank outside any string is not JSON, so the brace was other output.
	if len(text) > 0 && !strings.ContainsRune(`"{}[]`, rune(text[0])) && bytes.ContainsAny(text, " \t") {
		return false, s.flushIndented()
	}
	r.Text = append(r.Text, text...)
	closed := bytes.HasPrefix(text, []byte("}")) && bytes.IndexByte(line.Text, '}') <= r.indent
	if closed || len(r.Text) > MaxLine {
		err = s.flushIndented()
		if bytes.HasSuffix(text, []byte("{")) { // "}, {" begins the next
			r.Text, r.Number = append(r.Text, '{'), line.Number
		}
	}
	return true, err
}

func (s *scanner) flushIndented() error {
	whole := s.indented.Line
	if len(whole.Text) == 0 {
		return nil
	}
	s.indented.Text = whole.Text[:0]
	_, err := s.unwrapRecords(whole, 0)
	return err
}

// tableSeparator reports whether a file begins with the heading of a log in CSV.
func tableSeparator(head []byte) (separator rune, ok bool) {
	heading, _, _ := bytes.Cut(head, []byte("\n"))
	for _, separator := range ",;\t" {
		columns, err := newTableReader(bytes.NewReader(heading), separator).Read()
		if err == nil && len(columns) > 1 && slices.ContainsFunc(columns, isLogColumn) && !slices.ContainsFunc(columns, isValue) {
			return separator, true
		}
	}
	return 0, false
}

func isLogColumn(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"time", "date", "message", "msg", "log", "line", "payload"},
		func(word string) bool { return strings.Contains(name, word) })
}

// isValue recognises what no column is called: a sentence, a piece of JSON, or
// the end of a folded stack such as "main;log 3".
func isValue(text string) bool {
	const mostWords = 3
	words := strings.Fields(text)
	if len(words) > mostWords || strings.ContainsAny(text, `{":=`) {
		return true
	}
	return len(words) > 0 && isDigit(words[len(words)-1][0])
}

func newTableReader(r io.Reader, separator rune) *csv.Reader {
	table := csv.NewReader(r)
	table.Comma, table.LazyQuotes, table.FieldsPerRecord = separator, true, -1
	return table
}

func (s *scanner) scanTable(r io.Reader, separator rune) error {
	bounded := &io.LimitedReader{R: r, N: MaxLine}
	table := newTableReader(bounded, separator)
	columns, err := table.Read()
	for rec := &s.records[0]; err == nil; {
		var row []string
		bounded.N = MaxLine
		if row, err = table.Read(); err != nil {
			break
		}
		var line Line
		if line.Number, _ = table.FieldPos(0); bounded.N == 0 {
			return fmt.Errorf("line %d: %w", line.Number, ErrLongLine)
		}
		// A message that was written without quotation marks has its own commas.
		if last := len(columns) - 1; len(row) > len(columns) {
			row = append(row[:last], strings.Join(row[last:], string(separator)))
		}
		rec.fields, rec.names = rec.fields[:0], rec.names[:0]
		for i, value := range row {
			s.addField(rec, field{key: []byte(columns[i]), value: []byte(value)})
		}
		if _, err := s.unwrapFields(line, rec.fields, rec.names, 0); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
