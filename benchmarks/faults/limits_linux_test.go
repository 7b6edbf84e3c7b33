package faults

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	mib       = 1 << 20
	memoryCap = 2048 * mib

	// soonEnough is the time within which every refusal must come, on a quiet machine.
	soonEnough = 2 * time.Second
)

// An excess is an input that is past one limit. Its command is a line of shell,
// in which $FILE holds the input and $URL answers without end.
type excess struct {
	name, command, refusal string
	write                  func(io.Writer)
}

// repeat writes head, and then format n times with its index.
func repeat(head, format string, n int) func(io.Writer) {
	return func(w io.Writer) {
		fmt.Fprint(w, head)
		for i := range n {
			if strings.Contains(format, "%d") {
				fmt.Fprintf(w, format, i)
			} else {
				fmt.Fprint(w, format)
			}
		}
	}
}

func gzipped(write func(io.Writer)) func(io.Writer) {
	return func(w io.Writer) {
		z := gzip.NewWriter(w)
		defer z.Close()
		write(z)
	}
}

// field encodes a length-delimited field of a protocol buffer.
func field(number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
}

func excesses() []excess {
	const top, stat, cycle = "top $FILE", "stat $FILE", "gc %d @0.1s 1%%: 0.1+1+0.1 ms clock, 0.1+0/1/1+0.1 ms cpu, 4->4->1 MB, 4 MB goal, 2 P\n"
	kilobyte := strings.Repeat("x", 1024)
	header := field(1, "\x08\x01\x10\x01") + field(6, "") + field(6, "count") + field(4, "\x08\x01")
	sample := func(depth, labels int) string {
		return field(2, field(1, strings.Repeat("\x01", depth))+"\x10\x01"+strings.Repeat(field(3, "\x08\x01"), labels))
	}
	return []excess{
		{"profile/size", top, "512 MiB", repeat(header, field(6, kilobyte), 513<<10)},
		{"profile/expansion", top, "100 times", gzipped(repeat(header, field(6, kilobyte), 100<<10))},
		{"profile/entries", top, "entries", repeat(header, sample(1, 0), 9<<20)},
		{"profile/depth", top, "in one stack", repeat(header, sample(100_001, 0), 1)},
		{"profile/stack-frames", top, "stack frames", repeat(header, sample(1000, 0), 140_000)},
		{"profile/labels", top, "labels", repeat(header, sample(1, 1001), 1)},
		{"profile/frames", top, "distinct frames", repeat("", "f%d 1\n", 3<<20)},
		{"profile/folded-lines", top, "4194304 stacks", repeat("", "a;b 1\n", 5<<20)},
		{"profile/line", top, "4 MiB", repeat("main;f 1\n", kilobyte, 5<<10)},
		{"profile/goroutines", top, "goroutines", repeat("", "goroutine %d [running]:\nmain.f()\n\t/f.go:1\n\n", 3_000_010)},
		{"profile/debug", top, "32 MiB", repeat("goroutine profile: total 1\n", "1 @ 0x1\n#\t0x1\tmain.f+0x1\t/f.go:1\n\n", mib)},
		{"pipe", "report /dev/stdin < /dev/zero", "512 MiB", nil},
		{"trace", "report $FILE", "256 MiB", repeat("go 1.26 trace\x00\x00\x00", "\x01\x01\x01\x01\x80\x08"+kilobyte, 257<<10)},
		{"gctrace", "report $FILE", "collections", repeat("", cycle, 2_000_010)},
		{"benchmarks/line", stat, "64 MiB", repeat("", kilobyte, 65<<10)},
		{"benchmarks/keys", stat, "1000 different", repeat("", "key%d: value\n", 1001)},
		{"benchmarks/units", stat, "1000 units", repeat("BenchmarkA 1", " 1 unit%d", 1001)},
		{"benchmarks/results", stat, "different results", repeat("", "BenchmarkA%d 1 1 ns/op\n", 1_000_010)},
		{"benchmarks/values", stat, "values", repeat("", "BenchmarkA 1 1 a 1 b 1 c 1 d\n", 5_000_010)},
		{"benchmarks/configurations", stat, "change too often", repeat("", "key: %d"+kilobyte+"\nBenchmarkA 1 1 ns/op\n", 65<<10)},
		{"patch/size", "fix --patch $FILE ../../examples/words", "16 MiB", repeat("", kilobyte, 17<<10)},
		{"patch/files", "fix --patch $FILE ../../examples/words", "1000 files", repeat("", "--- /dev/null\n+++ b/f%d.go\n@@ -0,0 +1 @@\n+package f\n", 1001)},
		{"load/body", "load -D /dev/zero $URL", "256 MiB", nil},
		{"load/requests", "load --requests $FILE $URL", "500", repeat("", "GET /%d\n", 500_001)},
		{"load/workers", "load -c 100001 $URL", "100000", nil},
		{"load/rate", "load --rate 1e9 $URL", "100000000", nil},
		{"server", "top $URL/debug/pprof/heap", "256 MiB", nil},
	}
}

// BenchmarkLimits reports how soon, and in how much memory, each excess is refused.
func BenchmarkLimits(b *testing.B) {
	whet := build(b)
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for zeros, err := make([]byte, mib), error(nil); err == nil; {
			_, err = w.Write(zeros)
		}
	}))
	defer endless.Close()
	for _, e := range excesses() {
		b.Run(e.name, func(b *testing.B) {
			dir := b.TempDir()
			file, err := os.Create(filepath.Join(dir, "input"))
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			if w := bufio.NewWriter(file); e.write != nil {
				if e.write(w); w.Flush() != nil {
					b.Fatal(w.Flush())
				}
			}
			cmd := exec.Command("sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" %s`, memoryCap>>10, e.command), whet)
			cmd.Env = append(cmd.Environ(), "WHET_HOME="+dir, "FILE="+file.Name(), "URL="+endless.URL)
			start := time.Now()
			out, _ := cmd.CombinedOutput()
			took, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			if took > soonEnough {
				b.Errorf("the refusal took %v (%v of CPU), which is over %v", took, cpu, soonEnough)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "s")
			b.ReportMetric(cpu.Seconds(), "cpu-s")
			b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MiB")
			if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), e.refusal) || len(out) > 1000 {
				b.Errorf("want a refusal that says %q, and got %v:\n%.500s", e.refusal, cmd.ProcessState, out)
			}
		})
	}
}
