// Extract checks an extracted benchmark against the run that it came from. Run
// it in a program's module, after whet extract has saved a benchmark there:
//
//	whet extract --write --json FUNCTION TARGET > extracted.json
//	extract [-stdin FILE] extracted.json TARGET
//
// The real time of a call is the function's part of a CPU profile of the target,
// with no recorder linked in, over the number of calls. The benchmark's is what go
// test prints. They are taken by turns, and it fails if their medians differ by
// more than a quarter. The function must compute, and not wait.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

const tolerance = 0.25

func main() {
	whet := flag.String("whet", "whet", "the `program` to profile with")
	stdin := flag.String("stdin", os.DevNull, "the target's input `file`")
	rounds := flag.Int("rounds", 3, "the `number` of times to take each figure")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() < 2 || *rounds < 1 {
		log.Fatal("usage: extract [flags] extracted.json TARGET")
	}
	var extracted struct {
		Function, Benchmark, File string
		Calls, Recorded           float64
	}
	must(json.Unmarshal(value(os.ReadFile(flag.Arg(0))), &extracted))

	var run, replay []float64
	for range *rounds {
		profile := exec.Command(*whet, slices.Concat([]string{"run", "--json"}, flag.Args()[1:])...)
		profile.Stdin = value(os.Open(*stdin))
		var stored struct{ Run string }
		must(json.Unmarshal(value(profile.Output()), &stored))
		run = append(run, timeIn(*whet, stored.Run, extracted.Function)/extracted.Calls)

		bench := exec.Command("go", "test", "-run=^$", "-bench=^"+extracted.Benchmark+"$")
		bench.Dir = filepath.Dir(extracted.File)
		figure := regexp.MustCompile(`([\d.]+) ns/op`).FindSubmatch(value(bench.Output()))
		if figure == nil {
			log.Fatalf("%s printed no time", extracted.Benchmark)
		}
		replay = append(replay, value(strconv.ParseFloat(string(figure[1]), 64)))
	}
	inRun, inReplay := stats.Median(run), stats.Median(replay)
	fmt.Printf("%s\t%.0f of %.0f calls\trun %s\tbenchmark %s\t%+.0f%%\n", extracted.Function, extracted.Recorded, extracted.Calls,
		unit.Nanoseconds(inRun), unit.Nanoseconds(inReplay), 100*(inReplay/inRun-1))
	if math.Abs(inReplay/inRun-1) > tolerance {
		os.Exit(1)
	}
}

// timeIn returns the nanoseconds of a stored run's CPU profile that have a function on the stack.
func timeIn(whet, run, function string) float64 {
	var top struct {
		Rows []struct {
			Function source.Symbol
			Cum      float64
		}
	}
	must(json.Unmarshal(value(exec.Command(whet, "top", "--json", "--cum", "--nodecount=0", run).Output()), &top))
	for _, row := range top.Rows {
		if row.Function.Short() == function {
			return row.Cum
		}
	}
	log.Fatalf("the profile has no sample in %s; give the target more work", function)
	return 0
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func value[T any](v T, err error) T {
	must(err)
	return v
}
