package inputs

import (
	"go/constant"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// Limits on a dictionary.
const (
	maxWords  = 4000
	maxLength = 1 << 17 // the longest string or slice that a constant can ask for
)

// A Dictionary holds values that matter to the code under test.
type Dictionary struct {
	integers []uint64
	floats   []float64
	lengths  []int
	tokens   []string // constant strings and characters
	samples  []string // strings that real calls passed
	known    map[string]bool
}

// NewDictionary returns a dictionary of the constants in the code.
func NewDictionary(constants []constant.Value) *Dictionary {
	d := &Dictionary{known: map[string]bool{}}
	for _, c := range constants {
		if c.Kind() == constant.String {
			d.tokens = append(d.tokens, constant.StringVal(c))
			continue
		}
		if f := constant.ToFloat(c); f.Kind() == constant.Float {
			value, _ := constant.Float64Val(f)
			d.floats = append(d.floats, value)
		}
		whole := constant.ToInt(c)
		if whole.Kind() != constant.Int {
			continue
		}
		if signed, exact := constant.Int64Val(whole); exact {
			d.addConstant(uint64(signed))
		} else if unsigned, exact := constant.Uint64Val(whole); exact {
			d.addConstant(unsigned)
		}
	}
	return d
}

// addConstant takes a number for all that it may be: a value, a size, a
// character, or digits in a string.
func (d *Dictionary) addConstant(n uint64) {
	d.integers = append(d.integers, n)
	if n > 2 && n <= maxLength {
		d.lengths = append(d.lengths, int(n))
	}
	if n >= '\t' && n <= utf8.MaxRune {
		d.tokens = append(d.tokens, string(rune(n)))
	}
	if n >= utf8.RuneSelf && n <= math.MaxUint8 {
		d.tokens = append(d.tokens, string([]byte{byte(n)}))
	}
	if n >= 10 {
		d.tokens = append(d.tokens, strconv.FormatUint(n, 10))
	}
}

// Add takes in the strings and numbers of a real call.
func (d *Dictionary) Add(args []harness.Value) {
	harness.Input{{Args: args}}.Walk(func(v *harness.Value) {
		key := v.Text + strconv.FormatUint(v.Bits, 10)
		if len(d.known) >= maxWords || d.known[key] {
			return
		}
		switch v.Kind {
		case harness.Text, harness.Reader:
			d.samples = append(d.samples, v.Text)
		case harness.Integer:
			// The code's own constants must stay easy to draw.
			if len(d.known) < maxWords/20 {
				d.integers = append(d.integers, v.Bits)
			}
		case harness.Float:
			d.floats = append(d.floats, math.Float64frombits(v.Bits))
		default:
			return
		}
		d.known[key] = true
	})
}

// Stress makes the values of an input far more likely to be drawn. Where an
// unexported function differs on them, its callers may too.
func (d *Dictionary) Stress(in harness.Input) {
	const most = 32 // among more values, none would stand out
	var values []harness.Value
	in.Walk(func(v *harness.Value) { values = append(values, *v) })
	tokens, samples, integers := 1+len(d.tokens)/8, 1+len(d.samples)/8, 1+len(d.integers)/8
	for _, v := range values[:min(len(values), most)] {
		switch v.Kind {
		case harness.Text, harness.Reader:
			d.tokens = append(d.tokens, slices.Repeat([]string{v.Text}, min(tokens, maxWords/8))...)
			d.samples = append(d.samples, slices.Repeat([]string{v.Text}, min(samples, maxWords/8))...)
			d.lengths = append(d.lengths, len(v.Text))
		case harness.Integer:
			d.integers = append(d.integers, slices.Repeat([]uint64{v.Bits}, min(integers, maxWords/8))...)
			d.tokens = append(d.tokens, strconv.FormatInt(int64(v.Bits), 10))
		case harness.Float:
			d.floats = append(d.floats, math.Float64frombits(v.Bits))
		case harness.List:
			d.lengths = append(d.lengths, len(v.Elems))
		}
	}
}
