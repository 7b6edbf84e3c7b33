// Package synthetic generates CPU profiles for tests and benchmarks. It uses
// pprof's own types, so that it shares no mistakes with the code under test.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/google/pprof/profile"
)

// A Program is a random call graph with recursion, inlining and one library
// that has no symbols. Profiles of the same Program can be merged and compared.
type Program struct {
	Functions int
	MaxDepth  int
}

const (
	sitesPerFunction = 4
	period           = 10_000_000
)

// Profile samples random walks through the program.
func (program Program) Profile(samples int, seed uint64) *profile.Profile {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"},
		Period:     period,
	}
	callees := program.addCode(p)
	random := rand.New(rand.NewPCG(seed, 1))
	for range samples {
		count := 1 + random.Int64N(5)
		s := &profile.Sample{Value: []int64{count, count * period}}
		function := random.IntN(3)
		for range 1 + program.MaxDepth/4 + random.IntN(program.MaxDepth*3/4) {
			site := function*sitesPerFunction + min(random.IntN(sitesPerFunction), random.IntN(sitesPerFunction))
			s.Location = append(s.Location, p.Location[site])
			function = callees[site]
		}
		slices.Reverse(s.Location)
		if random.IntN(4) == 0 {
			s.Label = map[string][]string{"user": {fmt.Sprint("u", random.IntN(4))}, "route": {fmt.Sprint("/r", random.IntN(3))}}
			s.NumLabel = map[string][]int64{"bytes": {256 << random.IntN(6)}}
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

// addCode adds the functions and their call sites, and returns whom each site calls.
func (program Program) addCode(p *profile.Profile) (callees []int) {
	random := rand.New(rand.NewPCG(0, 0))
	binary := &profile.Mapping{ID: 1, Start: 0x400000, Limit: 0x8000000, File: "/missing/server", HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	library := &profile.Mapping{ID: 2, Start: 0x7f0000000000, Limit: 0x7f0008000000, File: "/missing/libc.so.6"}
	p.Mapping = []*profile.Mapping{binary, library}
	for i := range program.Functions {
		name := fmt.Sprintf("example.com/pkg%d.(*T).f%d", i%7, i)
		p.Function = append(p.Function, &profile.Function{
			ID: uint64(i + 1), Name: name, SystemName: name, Filename: fmt.Sprintf("/src/pkg%d/file%d.go", i%7, i%3), StartLine: int64(10 * (i + 1)),
		})
	}
	line := func(function int) profile.Line {
		return profile.Line{Function: p.Function[function], Line: p.Function[function].StartLine + 1 + random.Int64N(3)}
	}
	for site := range program.Functions * sitesPerFunction {
		function := site / sitesPerFunction
		location := &profile.Location{ID: uint64(site + 1), Mapping: binary, Line: []profile.Line{line(function)}}
		for random.IntN(4) == 0 {
			location.Line = slices.Insert(location.Line, 0, line(random.IntN(program.Functions)))
		}
		if random.IntN(30) == 0 {
			location.Mapping, location.Line = library, nil
		}
		location.Address = location.Mapping.Start + uint64(16*site)
		p.Location = append(p.Location, location)
		callee := random.IntN(program.Functions)
		if random.IntN(10) == 0 {
			callee = function
		}
		callees = append(callees, callee)
	}
	return callees
}
