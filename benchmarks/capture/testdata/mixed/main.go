// Mixed does several kinds of work for a number of rounds. Given a file name too,
// it writes the runtime's own CPU profile there.
package main

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"sort"
	"strconv"
	"strings"
)

var (
	text  = bytes.Repeat([]byte("the quick brown fox 12345 jumps over the lazy dog\n"), 2000)
	words = strings.Fields(string(text))
	spare = make([]byte, len(text))
	digit = regexp.MustCompile(`[a-z]+ \d+`)
	sink  int
)

func hash() { sink += int(sha256.Sum256(text)[0]) }

func move() { copy(spare, text) }

func match() { sink += len(digit.FindAllIndex(text[:4000], -1)) }

func deflate(w *flate.Writer) {
	w.Reset(io.Discard)
	w.Write(text)
	w.Close()
}

func encode() {
	data, _ := json.Marshal(words[:2000])
	var back []string
	json.Unmarshal(data, &back)
	sort.Strings(back)
}

func count() {
	seen := map[string]int{}
	for i, word := range words[:5000] {
		seen[word+strconv.Itoa(i%50)]++
	}
}

func stat() { os.Stat("/") }

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	if len(os.Args) > 2 {
		file, err := os.Create(os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	w, _ := flate.NewWriter(io.Discard, flate.DefaultCompression)
	for range rounds {
		for range 3 {
			hash()
		}
		for range 100 {
			move()
			stat()
		}
		match()
		deflate(w)
		encode()
		count()
	}
	fmt.Fprint(io.Discard, sink)
}
