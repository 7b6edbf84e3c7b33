package web

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
)

// A ranking is all the rows of a table, in both orders of cost.
type ranking struct {
	*dig.Top       // by flat cost
	byCum    []int // indexes into Rows
}

func (p *profile) ranking(granularity query.Granularity) *ranking {
	if p.tops[granularity] == nil {
		r := &ranking{Top: p.session.Top(granularity, false, query.Trim{})}
		for i := range r.Rows {
			r.byCum = append(r.byCum, i)
		}
		size := func(i int) int64 { return max(r.Rows[i].Cum, -r.Rows[i].Cum) }
		slices.SortStableFunc(r.byCum, func(i, j int) int { return cmp.Compare(size(j), size(i)) })
		p.tops[granularity] = r
	}
	return p.tops[granularity]
}

// leading returns the wanted rows that are among the first few by either cost,
// so that the page can sort them by both. It also counts the others.
func (r *ranking) leading(count int, wanted func(query.Row) bool) (rows []query.Row, omitted int) {
	isWanted, leads := make([]bool, len(r.Rows)), make([]bool, len(r.Rows))
	for i, row := range r.Rows {
		isWanted[i] = wanted(row)
	}
	left := count
	for _, i := range r.byCum {
		if isWanted[i] && left > 0 {
			leads[i], left = true, left-1
		}
	}
	for i, row := range r.Rows {
		switch {
		case !isWanted[i]:
		case leads[i] || len(rows)+omitted < count:
			rows = append(rows, row)
		default:
			omitted++
		}
	}
	return rows, omitted
}

type top struct {
	dig.Top
	legend
	Start string `json:"start"` // the function to show when none is chosen
}

func (s *Site) top(q question) (any, error) {
	p, err := s.profile(q)
	if err != nil {
		return nil, err
	}
	wanted := func(query.Row) bool { return true }
	if q.params.Get("q") != "" {
		pattern, err := regexp.Compile(q.search())
		if err != nil {
			return nil, err
		}
		wanted = func(row query.Row) bool {
			return slices.ContainsFunc([]string{row.Function, row.File}, pattern.MatchString) ||
				row.Line > 0 && pattern.MatchString(fmt.Sprintf("%s:%d", path.Base(row.File), row.Line))
		}
	}
	all := p.ranking(map[string]query.Granularity{"lines": query.Lines, "files": query.Files}[q.params.Get("by")])
	answer := &top{Top: *all.Top}
	answer.Rows, answer.Omitted = all.leading(q.count("rows", maxRows, maxRows), wanted)
	var names []string
	for _, row := range answer.Rows {
		names = append(names, cmp.Or(row.Function, row.File))
	}
	answer.legend = p.legend(answer.Measure, names...)
	if findings := q.source.report.Findings; len(findings) > 0 {
		first := q.source.evidence(findings[0], []profileKind{{p.session.Kind(), []string{answer.Type}}}).Function
		if slices.Contains(names, first) {
			answer.Start = first
		}
	}
	return answer, nil
}
