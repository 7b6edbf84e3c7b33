package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCriticalValuesMatchTheTables(t *testing.T) {
	for _, c := range []struct {
		alpha float64
		df    int
		want  float64
	}{{0.05, 1, 12.706}, {0.05, 2, 4.303}, {0.05, 7, 2.365}, {0.01, 10, 3.169}, {0.001, 15, 4.073}, {0.05, 120, 1.980}} {
		if got := studentCritical(c.alpha, c.df); math.Abs(got-c.want) > 0.001 {
			t.Errorf("t(%v, %d) = %v, want %v", c.alpha, c.df, got, c.want)
		}
	}
	// Tables give the largest significant U, which is one less.
	for _, c := range [][3]int{{3, 3, -1}, {4, 4, 0}, {10, 10, 23}, {5, 12, 11}, {20, 20, 127}} {
		if got := rankCritical(0.05, c[0], c[1]) - 1; got != c[2] {
			t.Errorf("U(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
	if got := rankCritical(0.05, 30, 30) - 1; got < 316 || got > 317 {
		t.Errorf("the approximation to U(30, 30) is %d, want 317 or just under", got)
	}
}

func draw(random *rand.Rand, n int, level float64) (values []float64) {
	for range n {
		values = append(values, level*math.Exp(0.05*random.ExpFloat64()))
	}
	return values
}

func TestUnpairedAndMedianIntervalsCover(t *testing.T) {
	const trials = 1000
	for _, n := range []int{6, 10, 60} {
		random, changes, medians := rand.New(rand.NewPCG(1, 2)), 0, 0
		for range trials {
			base := draw(random, n, 100)
			before := slices.Clone(base)
			if c := Unpaired(base, draw(random, n, 107), 0.05, 2, LowerIsBetter); c.Low <= 7 && 7 <= c.High {
				changes++
			}
			if s, truth := Summarise(base, 0.95), 100*math.Exp(0.05*math.Ln2); s.Low <= truth && truth <= s.High {
				medians++
			}
			if !slices.Equal(base, before) {
				t.Fatal("a sample was reordered")
			}
		}
		// 936 is two standard errors below 95%.
		if min(changes, medians) < 936 || max(changes, medians) == trials {
			t.Errorf("n=%d: %d changes and %d medians of %d covered", n, changes, medians, trials)
		}
	}
}

func TestNthDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	base, head := sorted(draw(random, 7, 1)), sorted(append(draw(random, 4, 1), 1, 1))
	var all []float64
	for _, b := range base {
		for _, h := range head {
			all = append(all, h-b)
		}
	}
	for i, want := range sorted(all) {
		if got := nthDifference(base, head, i+1); got != want {
			t.Errorf("difference %d is %v, want %v", i+1, got, want)
		}
	}
}

func curve(cost func(float64) float64, sizes ...float64) (points []Point) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range sizes {
		c := cost(n) * (1 + 0.02*random.NormFloat64())
		points = append(points, Point{n, Summary{Median: c, Low: 0.98 * c, High: 1.02 * c}})
	}
	return points
}

func TestGrowth(t *testing.T) {
	for want, cost := range map[string]func(float64) float64{
		"1":       func(float64) float64 { return 7 },
		"log n":   func(n float64) float64 { return 2 + 3*math.Log2(n) },
		"n":       func(n float64) float64 { return 200 + 3*n },
		"n log n": func(n float64) float64 { return n * math.Log2(n) },
		"n²":      func(n float64) float64 { return 50 + n*n/4 },
		"n³":      func(n float64) float64 { return n * n * n },
		"":        func(n float64) float64 { return math.Pow(n, 6) },
	} {
		if got, power := Growth(curve(cost, 16, 64, 256, 1024, 4096)); got != want {
			t.Errorf("got %q (power %.2f), want %q", got, power, want)
		}
	}
}

func TestCrossings(t *testing.T) {
	square, linear := curve(func(n float64) float64 { return n * n }, 16, 64, 256, 1024), curve(func(n float64) float64 { return 100 * n }, 16, 64, 256, 1024)
	if first, sizes := Crossings(square, linear); first != -1 || len(sizes) != 1 || math.Abs(sizes[0]-100) > 1 {
		t.Errorf("got %d, %v", first, sizes)
	}
	if first, sizes := Crossings(linear, linear); first != 0 || sizes != nil {
		t.Errorf("against itself: %d, %v", first, sizes)
	}
}

func TestSerialShare(t *testing.T) {
	if got := SerialShare(curve(func(p float64) float64 { return 30 + 70/p }, 1, 2, 4, 8)); math.Abs(got-0.3) > 0.03 {
		t.Errorf("got %v, want 0.3", got)
	}
	if got := SerialShare(curve(func(p float64) float64 { return 13 * p }, 1, 2, 4)); got <= 1 {
		t.Errorf("contention gives %v", got)
	}
}
