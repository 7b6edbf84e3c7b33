package capture

import (
	"encoding/json"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/whet/whet/internal/read/execution"
)

type report struct {
	Run    string
	Totals execution.Totals
}

func record(b *testing.B, whet string, args ...string) (r report) {
	_, out := timed(b, whet, slices.Concat([]string{"run", "--json"}, args)...)
	if err := json.Unmarshal(out, &r); err != nil {
		b.Fatal(err)
	}
	return r
}

// shares returns each function's share of a profile, by itself and with its callees.
func shares(b *testing.B, file string) (flat, cumulative map[string]float64) {
	data, err := os.ReadFile(file)
	if err != nil {
		b.Fatal(err)
	}
	p, err := profile.ParseData(data)
	if err != nil {
		b.Fatal(err)
	}
	var total float64
	for _, s := range p.Sample {
		total += float64(s.Value[1])
	}
	flat, cumulative = map[string]float64{}, map[string]float64{}
	for _, s := range p.Sample {
		seen := map[string]bool{}
		for _, location := range s.Location {
			for _, line := range location.Line {
				name, share := line.Function.Name, float64(s.Value[1])/total
				if len(seen) == 0 {
					flat[name] += share
				}
				if !seen[name] {
					seen[name], cumulative[name] = true, cumulative[name]+share
				}
			}
		}
	}
	return flat, cumulative
}

// widestGap returns the largest difference in any function's share, in percentage points.
func widestGap(ours, theirs map[string]float64) (points float64, function string) {
	for _, side := range []map[string]float64{ours, theirs} {
		for name := range side {
			if gap := 100 * math.Abs(ours[name]-theirs[name]); gap > points {
				points, function = gap, name
			}
		}
	}
	return points, function
}

// BenchmarkOutsideShares samples a stripped binary from outside while it takes the
// runtime's own profile of the same execution. The target is a gap under 3 points.
func BenchmarkOutsideShares(b *testing.B) {
	b.Setenv("WHET_HOME", b.TempDir())
	whet, mixed := build(b, "cmd/whet"), build(b, "benchmarks/capture/testdata/mixed", "-ldflags=-s -w")
	own := filepath.Join(b.TempDir(), "cpu.pprof")
	var flatGap, cumulativeGap float64
	for b.Loop() {
		// The runtime takes 100 samples a second. Chance alone gives gaps of 3 points below about 2,500.
		r := record(b, whet, mixed, "--", "12000", own)
		ourFlat, ourCumulative := shares(b, filepath.Join(r.Run, execution.ProfileFile(execution.CPU)))
		flat, cumulative := shares(b, own)
		gap, function := widestGap(ourCumulative, cumulative)
		b.Logf("in %v of CPU, the widest gap is in %s", r.Totals.CPU, function)
		cumulativeGap = max(cumulativeGap, gap)
		gap, _ = widestGap(ourFlat, flat)
		flatGap = max(flatGap, gap)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(flatGap, "points-flat")
	b.ReportMetric(cumulativeGap, "points-cum")
}

// BenchmarkOutsideOverhead reports a binary's wall time while it is sampled, as a
// ratio to its time alone. The target is under 1.02.
func BenchmarkOutsideOverhead(b *testing.B) {
	b.Setenv("WHET_HOME", b.TempDir())
	whet, mixed := build(b, "cmd/whet"), build(b, "benchmarks/capture/testdata/mixed")
	const rounds = "300"
	var ratios []float64
	for b.Loop() {
		var alone, sampled float64
		inEitherOrder(len(ratios),
			func() { alone, _ = timed(b, mixed, rounds) },
			func() { sampled = record(b, whet, mixed, "--", rounds).Totals.Wall.Seconds() })
		ratios = append(ratios, sampled/alone)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ratios), "x-alone")
}

// BenchmarkServer reports the CPU time that a server uses for each request under
// the agent, segments of trace included, as a ratio to that of the plain binary.
// Its handler does nothing, which is the worst case for tracing.
func BenchmarkServer(b *testing.B) {
	b.Setenv("WHET_HOME", b.TempDir())
	const pkg, requests = "benchmarks/capture/testdata/server", "150000"
	whet, server := build(b, "cmd/whet"), build(b, pkg)
	var ratios []float64
	for b.Loop() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			b.Fatal(err)
		}
		address := listener.Addr().String()
		listener.Close()
		var alone, recorded float64
		inEitherOrder(len(ratios),
			func() {
				cmd := exec.Command(server, address)
				if err := cmd.Start(); err != nil {
					b.Fatal(err)
				}
				defer func() { _ = cmd.Process.Kill() }()
				awaitListener(address)
				timed(b, whet, "load", "-c", "16", "-n", requests, "http://"+address)
				_, _ = cmd.Process.Kill(), cmd.Wait()
				alone = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			},
			func() {
				recorded = record(b, whet, module+pkg, "--load", "http://"+address, "-c", "16", "-n", requests, "--", address).Totals.CPU.Seconds()
			})
		ratios = append(ratios, recorded/alone)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ratios), "x-cpu-alone")
}

func awaitListener(address string) {
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// inEitherOrder takes turns at which of a pair goes first, so that drift favours neither.
func inEitherOrder(turn int, first, second func()) {
	if turn%2 == 1 {
		first, second = second, first
	}
	first()
	second()
}
