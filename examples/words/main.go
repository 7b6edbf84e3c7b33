// Words counts the words in a text, one byte at a time.
//
// With no file it counts a generated text of 1.2 MB.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"unicode"
)

func readByte(r io.Reader) (byte, error) {
	var buf [1]byte
	_, err := r.Read(buf[:])
	return buf[0], err
}

func count(r io.Reader) (int, error) {
	words, inWord := 0, false
	for {
		b, err := readByte(r)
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

func countWords(name string) (int, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return count(f)
}

func main() {
	fast := flag.Bool("fast", false, "use the fast form")
	size := flag.Int("size", 1_200_000, "bytes of text to generate")
	flag.Parse()

	name := flag.Arg(0)
	if name == "" {
		name = generateText(*size)
		defer os.Remove(name)
	}
	form := countWords
	if *fast {
		form = countWordsFast
	}
	words, err := form(name)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(words, "words")
}
