// Package load_test measures whet load beside hey and wrk, which must be in PATH.
package load_test

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/proc"
)

func build(b *testing.B) (whet, server string) {
	dir := b.TempDir()
	b.Setenv("WHET_HOME", dir)
	if _, err := (proc.Command{Path: "go", Args: []string{"build", "-o", dir, "../../cmd/whet", "./server"}}).Output(b.Context()); err != nil {
		b.Fatal(err)
	}
	return filepath.Join(dir, "whet"), filepath.Join(dir, "server")
}

// start returns the URL of a server that ends with the benchmark.
func start(b *testing.B, server string, args ...string) string {
	cmd := exec.CommandContext(b.Context(), server, args...)
	_, _ = cmd.StdinPipe() // these fail only after Start
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	url, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(url)
}

func run(b *testing.B, path string, args ...string) (string, proc.Usage) {
	if _, err := exec.LookPath(path); err != nil {
		b.Skip(err)
	}
	var out strings.Builder
	exit, err := proc.Command{Path: path, Args: args, Stdout: &out}.Run(b.Context())
	if err != nil || exit.Status != 0 {
		b.Fatal(path, exit, err)
	}
	return out.String(), exit.Usage
}

func figure(b *testing.B, out, pattern string) float64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(out)
	if match == nil {
		b.Fatalf("no %s in %s", pattern, out)
	}
	n, _ := strconv.ParseFloat(match[1], 64)
	return n
}

// BenchmarkEfficiency gives the requests for each CPU second of the generator,
// as medians of five rounds with 50 connections.
func BenchmarkEfficiency(b *testing.B) {
	whet, server := build(b)
	url := start(b, server)
	figures := map[string][]float64{}
	for range 5 {
		efficiency := func(name, pattern, path string, args ...string) float64 {
			out, usage := run(b, path, append(args, "-c", "50", url)...)
			e := figure(b, out, pattern) / usage.CPU().Seconds()
			figures[name+"-req/cpu-s"] = append(figures[name+"-req/cpu-s"], e)
			return e
		}
		own := efficiency("whet", `status 200\s+(\d+)`, whet, "load", "-z", "2s")
		wrk := efficiency("wrk", `(\d+) requests in`, "wrk", "-t1", "-d2s")
		figures["x-wrk"] = append(figures["x-wrk"], own/wrk)
		figures["x-hey"] = append(figures["x-hey"], own/efficiency("hey", `(\d+) responses`, "hey", "-z", "1s"))
	}
	for name, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], name)
	}
}

// BenchmarkMemory gives the peak memory of a short test and of a long one.
func BenchmarkMemory(b *testing.B) {
	whet, server := build(b)
	url := start(b, server)
	for name, count := range map[string]string{"MiB-100k": "100000", "MiB-10M": "10000000"} {
		_, usage := run(b, whet, "load", "-n", count, url)
		b.ReportMetric(float64(usage.PeakMemory)/(1<<20), name)
	}
}

// BenchmarkFreeze loads a server that freezes for one second in five. A fifth of
// the requests then wait for up to a second, evenly, so p90 is 500 ms and p99 950 ms.
func BenchmarkFreeze(b *testing.B) {
	whet, server := build(b)
	url := start(b, server, "-freeze")
	out, _ := run(b, whet, "load", "--json", "-z", "10s", "--rate", "500", url)
	var r latency.Result
	if err := json.Unmarshal([]byte(out), &r); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(r.Latency.P90)/float64(500*time.Millisecond), "p90/truth")
	b.ReportMetric(float64(r.Latency.P99)/float64(950*time.Millisecond), "p99/truth")
	out, _ = run(b, "hey", "-z", "5s", "-c", "10", "-q", "50", url)
	b.ReportMetric(figure(b, out, `90%+ in ([\d.]+)`)/0.5, "hey-p90/truth")
}
