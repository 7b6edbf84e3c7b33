package main

import (
	"bufio"
	"io"
	"os"
	"unicode"
)

// countWordsFast reads through a buffer, and through its concrete type, so
// that no byte needs a system call or a place on the heap.
func countWordsFast(name string) (int, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()

	r := bufio.NewReader(f)
	words, inWord := 0, false
	for {
		b, err := r.ReadByte()
		if err == io.EOF {
			return words, nil
		}
		if err != nil {
			return 0, err
		}
		letter := unicode.IsLetter(rune(b))
		if letter && !inWord {
			words++
		}
		inWord = letter
	}
}
