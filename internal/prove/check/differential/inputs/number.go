package inputs

import (
	"math"
	"math/bits"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// smallNumber is a magnitude that is always tried, and never blamed for being slow.
const smallNumber = 12

// A magnitude is what has been learnt about one integer parameter. It may be a
// count, for which a large value would only run into the caps, or a quantity
// whose large values are the point.
type magnitude struct {
	quick   uint64 // the largest that has run quickly
	ceiling uint64 // the largest to try, after a costly one; 0 for no limit
}

func (g *Generator) magnitude(s *catalog.Shape) *magnitude {
	if g.magnitudes[s] == nil {
		g.magnitudes[s] = new(magnitude)
	}
	return g.magnitudes[s]
}

// allowed returns the largest magnitude to try next. Rising by steps finds the
// slow values before the ones that never end.
func (m *magnitude) allowed() uint64 {
	const step = 8 // bits
	next := uint64(math.MaxUint64)
	if bits.Len64(m.quick)+step < 64 {
		next = max(2*smallNumber, m.quick<<step)
	}
	if m.ceiling > 0 {
		return min(next, m.ceiling)
	}
	return next
}

// wrap reduces a number to the bits of its type, extending the sign.
func wrap(n uint64, s *catalog.Shape) uint64 {
	shift := 64 - s.Bits
	if s.Signed {
		return uint64(int64(n<<shift) >> shift)
	}
	return n << shift >> shift
}

// size returns the absolute value of a number of the shape.
func size(n uint64, s *catalog.Shape) uint64 {
	if n = wrap(n, s); s.Signed {
		return harness.Magnitude(n)
	}
	return n
}

// integerValue keeps a number within what its parameter allows.
func (b *builder) integerValue(n uint64, s *catalog.Shape) harness.Value {
	m := b.magnitude(s)
	if allowed := m.allowed(); size(n, s) > allowed {
		n = allowed - b.Uint64N(allowed/2+1)
	}
	b.numbers = append(b.numbers, n)
	return harness.Value{Kind: harness.Integer, Bits: wrap(n, s), Limit: m.ceiling}
}

func (b *builder) integer(s *catalog.Shape) harness.Value {
	if len(s.Constants) > 0 && b.chance(0.8) {
		return harness.Value{Kind: harness.Integer, Bits: pick(b, s.Constants)}
	}
	var n uint64
	switch roll := b.IntN(100); {
	case roll < b.tame || roll < 30:
		n = b.Uint64N(uint64(min(2+b.size, smallNumber)))
	case roll < 36:
		n = -(1 + b.Uint64N(3))
	case roll < 48 && len(b.numbers) > 0: // an earlier number or length, as for an index
		n = pick(b, b.numbers) + b.nudge()
	case roll < 65 && len(b.words.integers) > 0:
		n = pick(b, b.words.integers) + b.nudge()
	case roll < 72:
		n = b.Uint64N(300)
	case roll < 76 && s.Bits == 32 && s.Signed: // perhaps a rune
		n = uint64([]rune(pick(b, unusualText))[0])
	case roll < 92:
		n = b.boundary(s)
	default:
		n = b.Uint64() >> b.IntN(64)
	}
	return b.integerValue(n, s)
}

// nudge returns -1, 0 or 1.
func (b *builder) nudge() uint64 { return uint64(b.IntN(3) - 1) }

// boundary returns a number at which some representation or formula changes.
func (b *builder) boundary(s *catalog.Shape) (n uint64) {
	switch b.IntN(4) {
	case 0: // the extremes of the type
		n = pick(b, []uint64{1 << (s.Bits - 1), 1<<(s.Bits-1) - 1, math.MaxUint64})
	case 1:
		n = uint64(math.Pow10(b.IntN(19))) + b.nudge()
	default:
		n = 1<<b.IntN(s.Bits) + b.nudge()
	}
	if s.Signed && b.chance(0.25) {
		return -n
	}
	return n
}

var unusualFloats = []float64{
	math.NaN(), math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, math.MaxFloat64, -math.MaxFloat64,
	math.SmallestNonzeroFloat64, math.MaxFloat32, 0.1, 0.5, -0.5, 1.5, 2.5, 0.49999999999999994, 1 << 53, 1 << 63, -(1 << 63), 1e21, 1e-7,
}

func (b *builder) float() harness.Value {
	var f float64
	switch roll := b.IntN(100); {
	case roll < b.tame/2 || roll < 25:
		f = float64(b.IntN(9) - 2)
	case roll < b.tame || roll < 45:
		f = float64(b.IntN(20001)-10000) / math.Pow10(b.IntN(4))
	case roll < 55 && len(b.words.floats) > 0:
		f = pick(b, b.words.floats)
		f = math.Nextafter(f, f+float64(int64(b.nudge()))*math.Abs(f))
	case roll < 70:
		f = b.NormFloat64() * math.Pow10(b.IntN(40)-20)
	default:
		f = pick(b, unusualFloats)
	}
	return harness.Value{Kind: harness.Float, Bits: math.Float64bits(f)}
}

// usualLengths are where library code often changes its method.
var usualLengths = []int{8, 12, 16, 32, 64, 128, 256, 512, 1024, 4096, 32768, 65536}

// length returns a length for a string or a collection: mostly a short one, and
// at times one beside a threshold.
func (b *builder) length(most int) int {
	most = max(0, min(most, b.longest)) // the room may be overdrawn
	var n int
	switch roll := b.IntN(100); {
	case roll < 6:
		n = 0
	case roll < 80:
		n = 1 + b.IntN(b.size)
	case roll < 86:
		n = b.IntN(70)
	default:
		n = b.threshold()
	}
	if n > most {
		n = b.IntN(min(most, b.size) + 1)
	}
	return n
}

// threshold returns a length beside one that the code or the library may treat specially.
func (b *builder) threshold() int {
	n := usualLengths[min(b.IntN(len(usualLengths)), b.IntN(len(usualLengths)))]
	if len(b.words.lengths) > 0 && b.chance(0.6) {
		n = pick(b, b.words.lengths)
	}
	if b.chance(0.15) {
		n *= 2 + b.IntN(2)
	}
	if b.chance(0.2) {
		n += b.IntN(n + 1)
	}
	return max(0, n+b.IntN(4)-1)
}
