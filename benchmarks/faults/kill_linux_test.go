package faults

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// BenchmarkKill strikes each job once in each of its stages, which are its lines of progress.
func BenchmarkKill(b *testing.B) {
	whet := build(b)
	for _, job := range jobs() {
		for _, blow := range []blow{{"SIGKILL", syscall.SIGKILL, false}, {"SIGTERM", syscall.SIGTERM, false}, {"children", syscall.SIGKILL, true}} {
			b.Run(job.name+"/"+blow.name, func(b *testing.B) {
				t, random := newTrial(b, whet, b.TempDir()), rand.New(rand.NewPCG(1, 2))
				stage := 1
				for ; ; stage++ {
					output, struck := t.strike(job, blow, stage, time.Duration(random.IntN(150))*time.Millisecond)
					t.inspect(fmt.Sprintf("stage %d", stage), output)
					if !struck {
						break
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(stage-1), "stages")
			})
		}
	}
}

type blow struct {
	name     string
	signal   syscall.Signal
	children bool // are struck, and not whet
}

// strike reports false if the job has fewer stages.
func (t *trial) strike(job job, blow blow, stage int, delay time.Duration) (output string, struck bool) {
	cmd := t.command(job.command)
	stderr, err := cmd.StderrPipe()
	t.must(err)
	t.must(cmd.Start())
	hang := time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if said = append(said, lines.Text()); !strings.HasPrefix(lines.Text(), "whet: ") {
			continue
		}
		if stage--; stage == 0 {
			time.Sleep(delay)
			for _, pid := range t.processes() {
				if blow.children == (pid != cmd.Process.Pid) {
					_ = syscall.Kill(pid, blow.signal) // it may have ended
				}
			}
		}
	}
	_ = cmd.Wait()
	output = strings.Join(said, "\n")
	if !hang.Stop() {
		t.Fatalf("whet hung:\n%s", output)
	}
	return output, stage <= 0
}

// BenchmarkTogether runs each pair of jobs at once, on one project and one store.
func BenchmarkTogether(b *testing.B) {
	t, all := newTrial(b, build(b), b.TempDir()), jobs()
	for i, first := range all {
		for _, second := range all[i:] {
			var outputs [2]string
			var both sync.WaitGroup
			for n, job := range []job{first, second} {
				both.Go(func() {
					out, err := t.command(job.command).CombinedOutput()
					outputs[n] = string(out)
					if err != nil && !strings.Contains(outputs[n], "changed while") {
						b.Errorf("%s beside %s: %v\n%s", first.name, second.name, err, out)
					}
				})
			}
			both.Wait()
			t.inspect(first.name+" beside "+second.name, outputs[0]+outputs[1])
		}
	}
	b.ReportMetric(0, "ns/op")
}
