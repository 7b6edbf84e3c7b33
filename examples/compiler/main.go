// Compiler shows four of the compiler's decisions, each beside the change that
// reverses it. Read them with
//
//	whet explain ./examples/compiler
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
)

const (
	recordSize = 8
	limit      = 100
)

// sumTo needs its slice only while it runs, so the slice stays on the stack.
func sumTo() int {
	numbers := make([]int, limit)
	for i := range numbers {
		numbers[i] = i + 1
	}
	sum := 0
	for _, n := range numbers {
		sum += n
	}
	return sum
}

// labelSlow hands id to fmt as an interface, which puts a copy on the heap.
func labelSlow(buf []byte, id int) []byte {
	return fmt.Appendf(buf, "#%d", id)
}

// labelFast has no interface, so nothing escapes.
func labelFast(buf []byte, id int) []byte {
	return strconv.AppendInt(append(buf, '#'), int64(id), 10)
}

func larger(a, b int) int {
	if a > b {
		return a
	}
	return b
}

// checkSizes compiles to nothing: once larger is inlined, the condition is a
// constant and the branch is removed.
func checkSizes() {
	if larger(limit, recordSize) == recordSize {
		panic("a record is larger than the limit")
	}
}

// decodeSlow checks the length of record four times.
func decodeSlow(record []byte) int {
	n := int(record[0])
	n += int(record[2]) << 8
	n += int(record[4]) << 16
	n += int(record[6]) << 24
	return n
}

// decodeFast checks it once, since the highest index vouches for the rest.
func decodeFast(record []byte) int {
	n := int(record[6]) << 24
	n += int(record[4]) << 16
	n += int(record[2]) << 8
	n += int(record[0])
	return n
}

// checksum labels each of some seeded records, and sums the labels' last digits.
func checksum(records int, decode func([]byte) int, label func([]byte, int) []byte) int {
	checkSizes()
	random := rand.NewChaCha8([32]byte{})
	record := make([]byte, recordSize)
	var buf []byte
	sum := sumTo()
	for range records {
		_, _ = random.Read(record) // it cannot fail
		buf = label(buf[:0], decode(record))
		sum += len(buf) + int(buf[len(buf)-1])
	}
	return sum
}

func main() {
	fast := flag.Bool("fast", false, "run the form with no escape and one bounds check")
	records := flag.Int("records", 10_000_000, "how many records to label")
	flag.Parse()
	if *fast {
		fmt.Println(checksum(*records, decodeFast, labelFast))
	} else {
		fmt.Println(checksum(*records, decodeSlow, labelSlow))
	}
}
