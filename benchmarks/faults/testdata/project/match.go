package main

import (
	"regexp"
	"strings"
)

func matches(text string) (count int) {
	for word := range strings.FieldsSeq(text) {
		if regexp.MustCompile(`^\w-\w$`).MatchString(word) {
			count++
		}
	}
	return count
}
