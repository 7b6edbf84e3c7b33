package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/unit"
)

// Load writes the result of a load test.
func (p *Printer) Load(r *latency.Result) {
	if r.Ramp != nil {
		p.ramp(r.Ramp)
	}
	p.Printf("%s: %s in %s, %s", p.Styled(Bold, r.Target), unit.Plural(int(r.Requests), "request"), unit.Duration(r.Duration), latency.PerSecond(r.Rate))
	if r.Scheduled > 0 {
		p.Printf(" of %s scheduled", latency.PerSecond(r.Scheduled))
	}
	if r.Failed > 0 {
		p.Printf(", %s", p.Styled(Bad, unit.Percent(r.ErrorRate)+" failed"))
	}
	p.Printf("\n")
	if r.Answered() > 0 {
		p.Printf("%s, up to %d at once, %s of bodies received\n", r.Protocol, r.Connections, unit.Bytes(r.Bytes))
	}
	if r.Latency.Count > 0 {
		p.Printf("\n")
		p.percentiles(r)
		p.Printf("\n")
		p.latencyHistogram(r.Histogram)
	}
	p.Printf("\n")
	p.outcomes(r)
	if len(r.Checks) > 0 {
		p.Printf("\n")
		var rows [][]Cell
		for _, c := range r.Checks {
			rows = append(rows, append([]Cell{passedCell(c.Passed)}, Cells(c.Name, c.Measured, c.Limit)...))
		}
		p.Table("llrl", nil, rows)
	}
}

func passedCell(passed bool) Cell {
	if passed {
		return Cell{"ok", Good}
	}
	return Cell{"FAIL", Bad}
}

func (p *Printer) percentiles(r *latency.Result) {
	row := func(name string, t latency.Percentiles, note string) []Cell {
		cells := Cells(name)
		for _, d := range []time.Duration{t.Mean, t.P50, t.P90, t.P99, t.P999, t.Max} {
			cells = append(cells, Cell{Text: unit.Duration(d)})
		}
		return append(cells, Cell{note, Faint})
	}
	rows := [][]Cell{row("latency", r.Latency, "")}
	if r.Scheduled > 0 {
		rows = [][]Cell{row("latency", r.Latency, "from when due"), row("service", r.Service, "from when sent")}
	}
	p.Table("lrrrrrrl", []string{"", "mean", "p50", "p90", "p99", "p99.9", "max", ""}, rows)
}

func (p *Printer) latencyHistogram(buckets []latency.Bucket) {
	const width = 50
	var rows [][]Cell
	for _, b := range buckets {
		bar := strings.Repeat("█", int(b.Share*width+0.5))
		if bar == "" && b.Count > 0 {
			bar = "▏"
		}
		rows = append(rows, Cells("under", unit.Duration(b.High), strconv.FormatInt(b.Count, 10), bar))
	}
	p.Table("lrrl", nil, rows)
}

func (p *Printer) outcomes(r *latency.Result) {
	var rows [][]Cell
	add := func(name Cell, count int64, note string) {
		rows = append(rows, []Cell{name, {Text: strconv.FormatInt(count, 10)}, {note, Faint}})
	}
	for _, s := range r.Statuses {
		name := Cell{Text: fmt.Sprint("status ", s.Status)}
		if s.Status >= 400 {
			name.Style = Bad
		}
		add(name, s.Count, "")
	}
	for _, e := range r.ErrorKinds {
		add(Cell{string(e.Kind), Bad}, e.Count, abridge(e.Example))
	}
	if r.Unsent > 0 {
		add(Cell{"unsent", Bad}, r.Unsent, "")
	}
	p.Table("lrl", nil, rows)
}

func (p *Printer) ramp(r *latency.Ramp) {
	switch {
	case r.Rate == 0:
		p.Printf("%s\n\n", p.Styled(Bad, "No rate that was tried kept the limits."))
	case r.Broken == 0:
		p.Printf("%s, the highest rate tried.\n\n", p.Styled(Bold, "The limits hold at "+latency.PerSecond(r.Rate)))
	default:
		p.Printf("%s and break at %s.\n\n", p.Styled(Bold, "The limits hold at "+latency.PerSecond(r.Rate)), latency.PerSecond(r.Broken))
	}
	var rows [][]Cell
	for _, s := range r.Steps {
		rows = append(rows, append(Cells(latency.PerSecond(s.Scheduled), latency.PerSecond(s.Rate),
			unit.Duration(s.P50), unit.Duration(s.P99), unit.Percent(s.ErrorRate)), passedCell(s.Passed)))
	}
	p.Table("rrrrrl", []string{"scheduled", "achieved", "p50", "p99", "failed", ""}, rows)
	p.Printf("\n")
}

// Load shows how a load test is going: at every call on a terminal, and every
// ten seconds in a pipe.
func (p *Progress) Load() func(latency.Status) {
	var shown time.Time
	return func(s latency.Status) {
		if p.out.Terminal() || s.Elapsed >= 10*time.Second && time.Since(shown) >= 10*time.Second {
			shown = time.Now()
			p.Step("%s: %d requests, %s, p99 %s, %d failed", s.Elapsed.Round(time.Second), s.Requests, latency.PerSecond(s.Rate), unit.Duration(s.P99), s.Failed)
		}
	}
}

// LoadCSV writes hey's header, and returns a function that writes a response's
// row, in seconds. Under a schedule there is one more column.
func (p *Printer) LoadCSV(scheduled bool) func(load.Response) {
	p.Printf("response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset")
	if scheduled {
		p.Printf(",service-time")
	}
	p.Printf("\n")
	return func(r load.Response) {
		p.Printf("%.6f,%.6f,%.6f,%.6f,%.6f,%.6f,%d,%.6f", r.Latency().Seconds(), r.Dial.Seconds(), r.DNS.Seconds(),
			r.Write.Seconds(), r.Wait.Seconds(), r.Read.Seconds(), r.Status, r.Due.Seconds())
		if scheduled {
			p.Printf(",%.6f", r.Service().Seconds())
		}
		p.Printf("\n")
	}
}
