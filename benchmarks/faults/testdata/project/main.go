// This program has a rewrite to win in each of two files.
package main

import (
	"fmt"
	"strings"
)

func main() {
	text := strings.Repeat("a-b ", 2000)
	var size int
	for range 30 {
		size += len(join(strings.Fields(text))) + matches(text)
	}
	fmt.Println(size)
}

func join(words []string) string {
	var s string
	for _, word := range words {
		s += word
	}
	return s
}
