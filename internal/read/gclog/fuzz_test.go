package gclog

import (
	"strings"
	"testing"
)

// FuzzRead checks what a Process and a Cycle promise.
func FuzzRead(f *testing.F) {
	f.Add(line(1, 0.5) + "\nother output\n" + line(2, 1) + " (forced)\r\n" + line(1, 0.1))
	f.Add("[pod/a/b] " + line(7, 2) + "\napp[3]: " + line(8, 3)[:40] + "\n" + line(8, 3)[40:])
	f.Add("gc 1 @0.1s 1%: 1+2+3+4+5 ms clock, 1+2+3+4/5/6+7 ms cpu, 4->4->1 MB, 5 MB goal, 2 P\n")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		cycles := 0
		for _, p := range log.Processes {
			if cycles += len(p.Cycles); len(p.Cycles) == 0 {
				t.Fatal("a process has no cycles")
			}
			for i, c := range p.Cycles {
				if c.Procs < 1 || c.Start < 0 || c.End() < c.Start || min(c.PauseCPU, c.AssistCPU, c.BackgroundCPU, c.IdleCPU) < 0 {
					t.Fatalf("an impossible cycle: %+v", c)
				}
				if i > 0 && (c.Number <= p.Cycles[i-1].Number || c.Start < p.Cycles[i-1].Start) {
					t.Fatalf("%+v follows %+v", c, p.Cycles[i-1])
				}
			}
		}
		if cycles == 0 || cycles > strings.Count(text, "@") {
			t.Fatalf("%d cycles", cycles)
		}
	})
}
