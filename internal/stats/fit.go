package stats

import (
	"math"
	"slices"
)

// A Point is a cost measured at a problem size or a number of cores.
type Point struct {
	X    float64
	Cost Summary
}

// line fits y = a + b·x by least squares with the given weights.
func line(points []Point, x, y, weight func(Point) float64) (a, b float64) {
	var sum, meanX, meanY, cross, square float64
	for _, p := range points {
		sum, meanX, meanY = sum+weight(p), meanX+weight(p)*x(p), meanY+weight(p)*y(p)
	}
	meanX, meanY = meanX/sum, meanY/sum
	for _, p := range points {
		cross += weight(p) * (x(p) - meanX) * (y(p) - meanY)
		square += weight(p) * (x(p) - meanX) * (x(p) - meanX)
	}
	return meanY - cross/square*meanX, cross / square
}

func cost(p Point) float64 { return p.Cost.Median }

// relative weighs errors in proportion to the cost, as timing errors are.
func relative(p Point) float64 { return 1 / (cost(p) * cost(p)) }

// SerialShare fits Amdahl's law to times at two or more numbers of cores, and
// returns the share of the work that does not spread. It is above 1 where more
// cores make things slower, which the law cannot explain.
func SerialShare(points []Point) float64 {
	serial, parallel := line(points, func(p Point) float64 { return 1 / p.X }, cost, relative)
	if serial+parallel <= 0 {
		return math.MaxFloat64
	}
	return max(0, serial/(serial+parallel))
}

// Growth fits positive costs at three or more rising sizes, of at least 1. It
// returns the order that fits best, or "" if none fits, and the power of the
// size that the cost follows over the larger half.
func Growth(points []Point) (order string, power float64) {
	const (
		flat     = 0.08 // power
		looseFit = 0.3  // root mean square of the log errors
		// A log factor is close to what caches do to any program, so it must
		// fit clearly better to be named.
		logPenalty = 0.05
	)
	logSize, logCost := func(p Point) float64 { return math.Log(p.X) }, func(p Point) float64 { return math.Log(cost(p)) }
	_, power = line(points[(len(points)-1)/2:], logSize, logCost, func(Point) float64 { return 1 })
	if _, overall := line(points, logSize, logCost, func(Point) float64 { return 1 }); math.Abs(power) < flat && math.Abs(overall) < flat {
		return "1", power
	}
	best := looseFit
	for _, model := range []struct {
		name        string
		power, logs float64
	}{{"log n", 0, 1}, {"√n", 0.5, 0}, {"n", 1, 0}, {"n log n", 1, 1}, {"n²", 2, 0}, {"n³", 3, 0}} {
		shape := func(p Point) float64 { return math.Pow(p.X, model.power) * math.Pow(math.Log2(p.X+1), model.logs) }
		if miss := misfit(points, shape) + logPenalty*model.logs*model.power; miss < best {
			order, best = model.name, miss
		}
	}
	return order, power
}

// misfit returns how far costs lie from the best fixed cost plus multiple of
// shape, with neither negative.
func misfit(points []Point, shape func(Point) float64) float64 {
	fixed, scale := line(points, shape, cost, relative)
	if scale <= 0 {
		return math.Inf(1)
	}
	// Only a logarithm's zero is arbitrary enough to go below nothing, and its
	// shape is far flatter than any power.
	if steep := shape(points[len(points)-1]) / shape(points[0]); fixed < 0 && steep*steep >= points[len(points)-1].X/points[0].X {
		var ratios []float64
		for _, p := range points {
			ratios = append(ratios, cost(p)/shape(p))
		}
		fixed, scale = 0, Geomean(ratios)
	}
	sum := 0.0
	for _, p := range points {
		sum += math.Pow(math.Log(cost(p)/(fixed+scale*shape(p))), 2)
	}
	return math.Sqrt(sum / float64(len(points)))
}

// Crossings compares two rivals at the sizes where one is clearly ahead. It
// returns the sign of a's cost minus b's at the first such size, or 0 if there
// is none, and the interpolated sizes at which the lead changes.
func Crossings(a, b []Point) (first int, sizes []float64) {
	const tie = 0.05 // log ratio
	var lastSize, lastGap float64
	for _, p := range a {
		i := slices.IndexFunc(b, func(q Point) bool { return q.X == p.X })
		if i < 0 {
			continue
		}
		gap := math.Log(cost(p) / cost(b[i]))
		if math.Abs(gap) < tie || p.Cost.overlaps(b[i].Cost) {
			continue
		}
		if first == 0 {
			first = int(math.Copysign(1, gap))
		} else if gap*lastGap < 0 {
			sizes = append(sizes, lastSize*math.Pow(p.X/lastSize, lastGap/(lastGap-gap)))
		}
		lastSize, lastGap = p.X, gap
	}
	return first, sizes
}

// overlaps reports whether either median lies in the other's bounded interval.
func (s Summary) overlaps(t Summary) bool {
	holds := func(a, b Summary) bool { return !math.IsInf(a.Low, 0) && a.Low <= b.Median && b.Median <= a.High }
	return holds(s, t) || holds(t, s)
}
