package unit

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// ParseBytes reads a size such as "512MiB", "2GB" or "1048576". KB, MB, GB and
// TB are powers of 1000. KiB and its kin, and the bare letters that Docker
// takes, are powers of 1024.
func ParseBytes(text string) (int64, error) {
	text = strings.TrimSpace(text)
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	n *= byteScale(strings.ToLower(text[len(number):]))
	if err != nil || !(n >= 0 && n < math.MaxInt64) {
		return 0, fmt.Errorf("%q is not a size; write it as 512MiB or 2GB", text)
	}
	return int64(n), nil
}

// byteScale returns NaN for a suffix that is not a unit.
func byteScale(suffix string) float64 {
	if suffix == "" || suffix == "b" {
		return 1
	}
	if power := strings.IndexByte("kmgt", suffix[0]) + 1; power > 0 {
		switch suffix[1:] {
		case "", "i", "ib":
			return math.Pow(1024, float64(power))
		case "b":
			return math.Pow(1000, float64(power))
		}
	}
	return math.NaN()
}

// ParsePercent reads "3%" or "3" as the share 0.03.
func ParsePercent(text string) (float64, error) {
	p, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), "%"), 64)
	if err != nil || !(p >= 0) || math.IsInf(p, 0) {
		return 0, fmt.Errorf("%q is not a percentage; write it as 3%%", text)
	}
	return p / 100, nil
}
