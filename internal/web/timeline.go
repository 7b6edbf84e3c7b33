package web

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/lanes"
)

// number returns a parameter, or 0 if it is missing or not a whole number.
func (q question) number(name string) int64 {
	n, _ := strconv.ParseInt(q.params.Get(name), 10, 64)
	return n
}

// count returns a parameter that has a default and a limit.
func (q question) count(name string, usual, most int) int {
	return int(min(cmp.Or(max(q.number(name), 0), int64(usual)), int64(most)))
}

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
	// Spans that are narrower than a column on average say less than their mean.
	return x.Tile(w, strings.Split(q.params.Get("lanes"), ","), w.Columns)
}

func spanAt(x *lanes.Index, q question) (any, error) {
	return x.At(q.params.Get("lane"), time.Duration(q.number("from")), time.Duration(q.number("to"))), nil
}

func site(x *lanes.Index, q question) (any, error) { return x.Site(int(q.number("id"))) }
