// Package split cuts text into fields.
package split

import "strings"

// Fields returns the fields between commas, without the empty ones.
func Fields(text string) []string {
	fields := []string{}
	for _, field := range strings.Split(text, ",") {
		if field != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// Join is the inverse of Fields.
func Join(fields []string) string {
	text := ""
	for i, field := range fields {
		if i > 0 {
			text += ","
		}
		text += field
	}
	return text
}
