package profiler

import (
	"regexp"
	"strconv"
)

// A benchmarkResult keeps the end of a benchmark's output, where its result is.
type benchmarkResult struct{ tail []byte }

func (b *benchmarkResult) Write(data []byte) (int, error) {
	const kept = 16 << 10
	b.tail = append(b.tail, data...)
	b.tail = b.tail[max(0, len(b.tail)-kept):]
	return len(data), nil
}

// nsPerOp returns the mean of the reported times, or 0 if there is none.
func (b *benchmarkResult) nsPerOp() (mean float64) {
	times := regexp.MustCompile(`\t *([\d.]+) ns/op`).FindAllSubmatch(b.tail, -1)
	for _, match := range times {
		ns, _ := strconv.ParseFloat(string(match[1]), 64)
		mean += ns / float64(len(times))
	}
	return mean
}
