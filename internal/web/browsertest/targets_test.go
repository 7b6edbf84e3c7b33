package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// These measure the page on large recordings. They read memory from /proc, so need Linux.
//
//	go test -run '^$' -bench . -benchtime 1x
//
// LARGE_PROFILE and LARGE_TRACE name files to use in place of new ones.

func BenchmarkMillionSamples(b *testing.B) {
	file := large(b, "LARGE_PROFILE", func(file string) error {
		data, err := exec.Command("go", "run", "-C", repository, "./benchmarks/query/generate", "-samples", "1000000").Output()
		if err != nil {
			return err
		}
		return os.WriteFile(file, data, 0o666)
	})
	measure(b, file, "flame", ".flame:not([data-boxes='0'])", func(zoom func(keys ...string)) {
		for range 5 {
			for range 4 {
				zoom("ArrowDown", "ArrowDown", "Enter")
			}
			zoom(slices.Concat(slices.Repeat([]string{"ArrowUp"}, 8), []string{"Escape"})...)
		}
	})
}

func BenchmarkLargeTrace(b *testing.B) {
	file := large(b, "LARGE_TRACE", func(file string) error { return exec.Command("go", "run", "-C", shop, ".", "-trace", file).Run() })
	measure(b, file, "timeline", ".timeline[data-tile]", func(zoom func(keys ...string)) {
		for _, key := range []string{"w", "s"} {
			for range 30 {
				zoom(key)
			}
		}
	})
}

func large(b *testing.B, variable string, generate func(file string) error) string {
	file := os.Getenv(variable)
	if file == "" {
		file = filepath.Join(b.TempDir(), "large")
		if err := generate(file); err != nil {
			b.Fatal(err)
		}
	}
	return file
}

// timedKeys presses keys, and gives the milliseconds from the last until the
// frame in which the server's answer to it is drawn, or 0 if it asked nothing.
const timedKeys = `(async (keys) => {
	const frame = () => new Promise(requestAnimationFrame);
	let start, asked = false;
	const watcher = new MutationObserver(() => { asked = true; });
	watcher.observe(document.body, {attributeFilter: ["aria-busy"]});
	for (const key of keys) {
		await frame();
		start = performance.now();
		dispatchEvent(new KeyboardEvent("keydown", {key}));
	}
	for (let i = 0; i < 10 && !asked; i++) await frame();
	while (document.body.ariaBusy === "true") await frame();
	await frame();
	watcher.disconnect();
	return asked ? performance.now() - start : 0;
})(%q.split(" "))`

func measure(b *testing.B, file, view, drawn string, explore func(zoom func(keys ...string))) {
	blank, _ := serve(b)
	p := open(b, blank)
	for b.Loop() {
		start := time.Now()
		url, pid := serve(b, file)
		b.ReportMetric(time.Since(start).Seconds(), "read-s")

		start = time.Now()
		p.visit(url)
		p.has(".card")
		b.ReportMetric(time.Since(start).Seconds(), "overview-s")
		start = time.Now()
		p.click("a[data-view="+view+"]", "")
		p.has(drawn)
		b.ReportMetric(time.Since(start).Seconds(), view+"-s")

		var times []float64
		explore(func(keys ...string) {
			if ms := eval[float64](p, timedKeys, strings.Join(keys, " ")); ms > 0 {
				times = append(times, ms)
			}
		})
		if len(times) < 10 {
			b.Fatalf("only %d keys zoomed", len(times))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], "median-zoom-ms")
		b.ReportMetric(times[len(times)-1], "worst-zoom-ms")
		b.ReportMetric(peakMiB(fmt.Sprint("/proc/", pid)), "server-MiB")
		b.ReportMetric(tabMiB(), "tab-MiB")
	}
}

func status(process, field string) (value int) {
	text, _ := os.ReadFile(process + "/status")
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &value) // a process that has ended, or a kernel thread, has no such field
	return value
}

func peakMiB(process string) float64 { return float64(status(process, "VmHWM")) / 1024 }

// tabMiB returns the peak resident memory of the largest renderer that descends from this process.
func tabMiB() (peak float64) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		parent := status(process, "PPid")
		for parent > 1 && parent != os.Getpid() {
			parent = status(fmt.Sprint("/proc/", parent), "PPid")
		}
		if parent != os.Getpid() {
			continue
		}
		if line, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(line), "--type=renderer") {
			peak = max(peak, peakMiB(process))
		}
	}
	return peak
}
