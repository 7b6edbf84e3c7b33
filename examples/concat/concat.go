// Package concat builds one line of a log in five ways:
//
//	whet bench ./examples/concat
package concat

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// A Request is what the line describes.
type Request struct {
	ID         int
	Host, Path string
}

// Plus copies the line so far at each step.
func Plus(r Request) string {
	line := strconv.Itoa(r.ID)
	line += " "
	line += r.Host
	line += " "
	line += r.Path
	return line
}

// Buffer grows a buffer, and copies it into a string.
func Buffer(r Request) string {
	var line bytes.Buffer
	line.WriteString(strconv.Itoa(r.ID))
	line.WriteByte(' ')
	line.WriteString(r.Host)
	line.WriteByte(' ')
	line.WriteString(r.Path)
	return line.String()
}

// Sprintf moves each argument to the heap.
func Sprintf(r Request) string { return fmt.Sprintf("%d %s %s", r.ID, r.Host, r.Path) }

// Builder grows a buffer that becomes the string.
func Builder(r Request) string {
	var line strings.Builder
	line.WriteString(strconv.Itoa(r.ID))
	line.WriteByte(' ')
	line.WriteString(r.Host)
	line.WriteByte(' ')
	line.WriteString(r.Path)
	return line.String()
}

// Append fills space on the stack, and allocates only the string.
func Append(r Request) string {
	line := strconv.AppendInt(make([]byte, 0, 128), int64(r.ID), 10)
	line = append(append(line, ' '), r.Host...)
	line = append(append(line, ' '), r.Path...)
	return string(line)
}
