package compare

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
)

// Scaling says how a benchmark speeds up with more cores.
type Scaling struct {
	Package  string    `json:"package"`
	Name     string    `json:"name"`
	Procs    []int     `json:"procs"`
	Speedups []float64 `json:"speedups"` // over the first of Procs
	// SerialShare is the part that Amdahl's law says does not spread, from 0 to 1.
	SerialShare float64 `json:"serial_share"`
	// Limit is the speed-up on endless cores; 0 if there is no practical one.
	Limit float64 `json:"limit,omitempty"`
	// Negative is set if more cores make it slower, as contention does.
	Negative bool `json:"negative"`
}

// Growth says how the time of a family of benchmarks rises with their size.
type Growth struct {
	Package string  `json:"package"`
	Name    string  `json:"name"`  // with * for the size
	Order   string  `json:"order"` // as in "n log n"; empty if none fits
	Power   float64 `json:"power"` // over the larger sizes

	Sizes []float64 `json:"sizes"`
	Times []float64 `json:"times_ns"` // the median at each size

	points []stats.Point
}

// A Rivalry compares two families that differ in one part of their names.
type Rivalry struct {
	Package string `json:"package"`
	First   string `json:"first"` // ahead at the smallest sizes
	Second  string `json:"second"`
	// Crossings holds the sizes at which the lead changes.
	Crossings []float64 `json:"crossings"`
}

// A Ranking orders the sub-benchmarks of one parent, fastest first.
type Ranking struct {
	Package string  `json:"package"`
	Name    string  `json:"name"`
	Places  []Place `json:"places"`
}

// A Place is one sub-benchmark in a ranking.
type Place struct {
	Name   string  `json:"name"`
	Ratio  float64 `json:"ratio"` // of its time to the fastest
	Allocs float64 `json:"allocs"`
}

// A timing is one side's time for a benchmark whose name is taken apart.
type timing struct {
	pkg, name string // without the GOMAXPROCS suffix
	procs     int
	time      stats.Summary
	allocs    float64
}

// addShapes describes how the times of one side relate to each other. asked
// is what was asked for of each benchmark, and cores is what the machine has.
func (r *Report) addShapes(label string, asked []experiment.Benchmark, cores int) {
	var all, widest []timing
	for i, result := range r.Benchmarks {
		time := result.Sample(experiment.Time, label)
		if time == nil || time.Median <= 0 {
			continue
		}
		t := timing{pkg: result.Package, name: asked[i].Name, procs: asked[i].Procs, time: time.Summary}
		if allocs := result.Sample(experiment.Allocs, label); allocs != nil {
			t.allocs = allocs.Median
		}
		all = append(all, t)
	}
	for _, group := range groupBy(all, func(t timing) string { return t.name }) {
		widest = append(widest, group[len(group)-1])
		// Threads beyond the cores only share them, which the law does not describe.
		if group = slices.DeleteFunc(group, func(t timing) bool { return t.procs > cores }); len(group) > 1 {
			r.Scaling = append(r.Scaling, scaling(group))
		}
	}
	r.Growth = growth(widest)
	r.Rivalries = rivalries(r.Growth)
	r.Rankings = rankings(widest)
}

// groupBy groups timings by package and key, in order of first appearance. It
// leaves out those with an empty key.
func groupBy(all []timing, key func(timing) string) [][]timing {
	var groups [][]timing
	index := map[[2]string]int{}
	for _, t := range all {
		id := [2]string{t.pkg, key(t)}
		if id[1] == "" {
			continue
		}
		if _, ok := index[id]; !ok {
			index[id], groups = len(groups), append(groups, nil)
		}
		groups[index[id]] = append(groups[index[id]], t)
	}
	return groups
}

func scaling(group []timing) Scaling {
	const slower, unlimited = 0.9, 0.01
	s := Scaling{Package: group[0].pkg, Name: group[0].name}
	var points []stats.Point
	for _, t := range group {
		s.Procs, s.Speedups = append(s.Procs, t.procs), append(s.Speedups, group[0].time.Median/t.time.Median)
		points = append(points, stats.Point{X: float64(t.procs), Cost: t.time})
	}
	s.SerialShare, s.Negative = min(1, stats.SerialShare(points)), s.Speedups[len(group)-1] < slower
	if s.SerialShare >= unlimited {
		s.Limit = 1 / s.SerialShare
	}
	return s
}

// A sizeReader finds the size in a part of a name, such as n=1024, 64KB or len-1e6.
type sizeReader struct{ size, other *regexp.Regexp }

func newSizeReader() sizeReader {
	return sizeReader{
		size:  regexp.MustCompile(`^(\pL+[=_:-]?)?(\d+(?:\.\d+)?(?:e\+?\d+)?)(?i:([kmg])(i?)b?|b)?$`),
		other: regexp.MustCompile(`(?i)^(seed|case|level|workers|threads|procs|cpus?|goroutines|u?int|float|sha|v)[=_:-]?$`),
	}
}

// read returns the part with * for its size, and the size, which is 0 if there is none.
func (s sizeReader) read(part string) (pattern string, size float64) {
	m := s.size.FindStringSubmatch(part)
	if m == nil || s.other.MatchString(m[1]) {
		return "", 0
	}
	size, _ = strconv.ParseFloat(m[2], 64)
	if m[3] != "" {
		size *= math.Pow(1024, float64(1+strings.Index("kmg", strings.ToLower(m[3]))))
	}
	if size < 1 || math.IsInf(size, 0) {
		return "", 0
	}
	return m[1] + "*", size
}

func growth(all []timing) []Growth {
	const leastSizes, leastRange = 3, 4
	sizes, deepest := newSizeReader(), 0
	for _, t := range all {
		deepest = max(deepest, strings.Count(t.name, "/"))
	}
	var families []Growth
	for depth := 1; depth <= deepest; depth++ {
		family := func(t timing) (name string, size float64) {
			parts := strings.Split(t.name, "/")
			if depth < len(parts) {
				if parts[depth], size = sizes.read(parts[depth]); size > 0 {
					name = strings.Join(parts, "/")
				}
			}
			return name, size
		}
		for _, group := range groupBy(all, func(t timing) string { name, _ := family(t); return name }) {
			g := Growth{Package: group[0].pkg}
			for _, t := range group {
				p := stats.Point{Cost: t.time}
				g.Name, p.X = family(t)
				g.points = append(g.points, p)
			}
			slices.SortFunc(g.points, func(a, b stats.Point) int { return cmp.Compare(a.X, b.X) })
			g.points = slices.CompactFunc(g.points, func(a, b stats.Point) bool { return a.X == b.X })
			if n := len(g.points); n >= leastSizes && g.points[n-1].X >= leastRange*g.points[0].X {
				g.Order, g.Power = stats.Growth(g.points)
				for _, p := range g.points {
					g.Sizes, g.Times = append(g.Sizes, p.X), append(g.Times, p.Cost.Median)
				}
				families = append(families, g)
			}
		}
	}
	return families
}

// rivalries pairs the families whose names differ in one part. Functions of
// their own may do unrelated jobs, so only their crossings are worth telling.
func rivalries(families []Growth) []Rivalry {
	var found []Rivalry
	for i, a := range families {
		for _, b := range families[i+1:] {
			part, ok := onlyDifference(a.Name, b.Name)
			if !ok || a.Package != b.Package {
				continue
			}
			first, sizes := stats.Crossings(a.points, b.points)
			if first == 0 || part == 0 && len(sizes) == 0 {
				continue
			}
			r := Rivalry{Package: a.Package, First: a.Name, Second: b.Name, Crossings: sizes}
			if first > 0 {
				r.First, r.Second = b.Name, a.Name
			}
			found = append(found, r)
		}
	}
	return found
}

// onlyDifference returns the one part in which two names differ, unless there
// are more, or it is itself a size.
func onlyDifference(a, b string) (part int, ok bool) {
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	if len(x) != len(y) {
		return 0, false
	}
	for i := range x {
		if x[i] == y[i] {
			continue
		}
		if ok || strings.TrimRight(x[i], "0123456789*") == strings.TrimRight(y[i], "0123456789*") {
			return 0, false
		}
		part, ok = i, true
	}
	return part, ok
}

func rankings(all []timing) []Ranking {
	const most = 8 // more are usually a table of inputs
	sizes := newSizeReader()
	var found []Ranking
	for _, group := range groupBy(all, func(t timing) string {
		parts := strings.Split(t.name, "/")
		if slices.ContainsFunc(parts[1:], func(part string) bool { _, size := sizes.read(part); return size > 0 }) {
			return ""
		}
		return strings.Join(parts[:len(parts)-1], "/")
	}) {
		if len(group) < 2 || len(group) > most {
			continue
		}
		slices.SortStableFunc(group, func(a, b timing) int { return cmp.Compare(a.time.Median, b.time.Median) })
		cut := strings.LastIndex(group[0].name, "/")
		r := Ranking{Package: group[0].pkg, Name: group[0].name[:cut]}
		for _, t := range group {
			r.Places = append(r.Places, Place{t.name[cut+1:], t.time.Median / group[0].time.Median, t.allocs})
		}
		found = append(found, r)
	}
	return found
}
