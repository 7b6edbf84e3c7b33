package web

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/whet/whet/internal/lanes"
)

func traced(answer func(*lanes.Index, question) (any, error)) func(*Site, question) (any, error) {
	return func(_ *Site, q question) (any, error) {
		if q.source.lanes == nil {
			return nil, errors.New("there is no execution trace; record one with \"whet run --trace\"")
		}
		return answer(q.source.lanes, q)
	}
}

func laneList(x *lanes.Index, _ question) (any, error) { return x, nil }

func tile(x *lanes.Index, q question) (any, error) {
	w := lanes.Window{From: time.Duration(q.number("from")), To: time.Duration(q.number("to")), Columns: q.count("columns", 1000, lanes.MaxColumns)}
	// Spans that are narrower than a pixel on average say less than their mean.
	return x.Tile(w, strings.Split(q.params.Get("lanes"), ","), 2*w.Columns)
}

func spanAt(x *lanes.Index, q question) (any, error) {
	return x.At(q.params.Get("lane"), time.Duration(q.number("from")), time.Duration(q.number("to"))), nil
}

func site(x *lanes.Index, q question) (any, error) { return x.Site(int(q.number("id"))) }

func goroutine(x *lanes.Index, q question) (any, error) {
	if m := x.Goroutine(uint64(q.number("id")), time.Duration(q.number("at"))); m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("the trace has no goroutine %s", q.params.Get("id"))
}

// pauses returns the longest pauses in each part of a trace, or none without one.
func (s *Site) pauses(q question) (any, error) {
	const bars = 160
	if q.source.lanes == nil {
		return []lanes.Pause{}, nil
	}
	return q.source.lanes.Pauses(bars), nil
}

// cycles returns when the collector was marking, by the clock of a load test.
func (s *Site) cycles(q question) (any, error) {
	var cycles [][2]time.Duration
	x, report := q.source.lanes, q.source.report
	if x == nil || report.Load == nil {
		return cycles, nil
	}
	const most = 20_000 // beyond which they would shade the whole chart
	tile, err := x.Tile(lanes.Window{To: x.Duration, Columns: 1}, []string{"marks"}, most)
	if err != nil {
		return nil, err
	}
	for _, span := range tile.Lanes["marks"].Spans {
		cycles = append(cycles, [2]time.Duration{span.Start + report.TraceOffset, span.End + report.TraceOffset})
	}
	return cycles, nil
}
