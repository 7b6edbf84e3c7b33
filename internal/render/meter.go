package render

import (
	"strings"
	"time"
)

// Meter returns a function that shows how far a long job has come: as a bar on
// a terminal, and as an occasional line in a pipe. done runs from 0 to 1, and
// left is 0 while it is not known.
func (p *Progress) Meter() func(doing string, done float64, left time.Duration) {
	const width, pipeInterval = 20, 15 * time.Second
	var last time.Time
	return func(doing string, done float64, left time.Duration) {
		remaining := ""
		if left > 0 {
			remaining = "up to " + max(left.Round(time.Second), time.Second).String() + " left: "
		}
		if p.out.Terminal() {
			filled := min(width, max(0, int(done*width)))
			p.Step("[%s%s] %s%s", strings.Repeat("#", filled), strings.Repeat(".", width-filled), remaining, doing)
		} else if time.Since(last) >= pipeInterval {
			last = time.Now()
			p.Step("%s%s", remaining, doing)
		}
	}
}
