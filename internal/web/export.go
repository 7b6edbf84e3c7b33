package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/whet/whet/internal/lanes"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/unit"
)

// What an export keeps.
const (
	exportColumns   = 10_000 // of a flame graph
	exportBoxes     = 8000
	exportRows      = 500
	exportListings  = 200 // of the user's functions, in each sample type
	exportFunctions = 20  // with assembly, callers and callees too, in the first sample type
	exportOthers    = 4   // and in each other
	exportSpans     = 60_000
	exportLanes     = 150
	exportSites     = 2000
	exportHistories = 200
)

type params = map[string]string

// An archive is the answers in an exported file.
type archive struct {
	Answers []archived `json:"answers"`
	Caps    []string   `json:"caps"`
	Start   string     `json:"start"`

	site *Site
	ctx  context.Context
}

type archived struct {
	Endpoint string `json:"endpoint"`
	Params   params `json:"params"`
	reply
}

// Export writes the page and its likely answers as one file, and returns a
// sentence for each way in which they are capped.
func (s *Site) Export(ctx context.Context, w io.Writer) (caps []string, err error) {
	a := &archive{Start: s.Start(), site: s, ctx: ctx}
	answer, err := s.ask(ctx, "session", nil)
	if err != nil {
		return nil, err
	}
	opened := answer.(*session)
	if opened.Views = slices.DeleteFunc(opened.Views, func(view string) bool { return view == "runs" }); len(opened.Views) == 0 {
		return nil, errors.New("there is nothing to export; record a run with \"whet run PACKAGE\", or name a file")
	}
	a.put("session", nil, opened, nil)
	a.addResults()
	if s.first.rec != nil {
		a.add("pauses", nil, nil)
		a.add("cycles", nil, nil)
		diagnosis, _ := a.add("report", nil, nil).(*report)
		if diagnosis == nil {
			diagnosis = new(report)
		}
		if a.site.base != nil {
			a.add("comparison", params{"base": a.site.base.id}, nil)
		}
		a.addProfiles(opened.Profiles, diagnosis.Evidence)
		a.addTimeline(diagnosis.Evidence)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return a.Caps, a.write(w)
}

func (a *archive) put(endpoint string, asked params, answer any, err error) {
	a.Answers = append(a.Answers, archived{endpoint, with(asked, nil), a.site.reply(endpoint, answer, err)})
}

// add answers a question for one viewport, and files it for all.
func (a *archive) add(endpoint string, asked, viewport params) any {
	if a.ctx.Err() != nil {
		return nil
	}
	values := url.Values{}
	for key, value := range with(asked, viewport) {
		values.Set(key, value)
	}
	answer, err := a.site.ask(a.ctx, endpoint, values)
	a.put(endpoint, asked, answer, err)
	return answer
}

func with(some, more params) params {
	all := params{}
	maps.Copy(all, some)
	maps.Copy(all, more)
	return all
}

func (a *archive) capped(format string, args ...any) {
	a.Caps = append(a.Caps, fmt.Sprintf(format, args...))
}

func (a *archive) addResults() {
	results := a.site.first.results
	for _, view := range slices.Sorted(maps.Keys(results)) {
		a.add("result", params{"view": view}, nil)
	}
	var measured struct {
		Benchmarks []struct{ Package, Name string }
	}
	if json.Unmarshal(results["benchmarks"], &measured) != nil {
		return
	}
	for _, b := range measured.Benchmarks[:min(len(measured.Benchmarks), exportHistories)] {
		a.add("history", params{"package": b.Package, "name": b.Name}, nil)
	}
	a.capped("Histories go back at most %d runs, for the first %d benchmarks.", historyRuns, exportHistories)
}

func (a *archive) addProfiles(kinds []profileKind, findings []evidence) {
	functions := exportFunctions
	for _, k := range kinds {
		for _, sampleType := range k.Types {
			var wanted []string
			for _, e := range findings {
				if e.Profile == k.Kind && e.Type == sampleType {
					wanted = append(wanted, e.Function)
				}
			}
			chosen := params{"profile": k.Kind, "type": sampleType}
			a.addProfile(chosen, wanted, functions)
			if a.site.base != nil {
				a.addProfile(with(chosen, params{"base": a.site.base.id}), wanted, functions)
			}
			functions = exportOthers
		}
	}
	if len(kinds) > 0 {
		a.capped("Flame graphs have at most %d boxes, none under %g%% of the whole. Tables have the %d leading rows by each cost. There are no filters.",
			exportBoxes, 100.0/exportColumns, exportRows)
		a.capped("The findings' functions and the costliest %d others (%d in each further sample type) have source, assembly, callers and callees. Up to %d of your functions have source.",
			exportFunctions, exportOthers, exportListings)
	}
}

func (a *archive) addProfile(chosen params, functions []string, others int) {
	boxes := params{"columns": strconv.Itoa(exportColumns), "boxes": strconv.Itoa(exportBoxes)}
	rows := params{"rows": strconv.Itoa(exportRows)}
	table, _ := a.add("top", chosen, rows).(*top)
	a.add("flame", chosen, boxes)
	a.add("flame", with(chosen, params{"tree": "inverted"}), boxes)
	for _, by := range []string{"lines", "files"} {
		a.add("top", with(chosen, params{"by": by}), rows)
	}
	for _, nodes := range []string{"12", "25", "50", "100"} {
		a.add("graph", with(chosen, params{"nodes": nodes}), nil)
	}
	if table == nil {
		return
	}
	// The user's own come first, as in the page's list.
	slices.SortStableFunc(table.Rows, func(a, b query.Row) int { return cmp.Compare(max(b.Cum, -b.Cum), max(a.Cum, -a.Cum)) })
	var own, foreign []string
	for _, row := range table.Rows {
		if slices.Contains(table.Own, row.Function) {
			own = append(own, row.Function)
		} else {
			foreign = append(foreign, row.Function)
		}
	}
	costliest := slices.Concat(own, foreign)
	functions = slices.Concat(functions, costliest[:min(len(costliest), others)], []string{table.Start})
	for _, function := range own[:min(len(own), exportListings)] {
		if !slices.Contains(functions, function) {
			a.add("source", with(chosen, params{"fn": function}), nil)
		}
	}
	slices.Sort(functions)
	for _, function := range slices.Compact(functions) {
		if function == "" {
			continue
		}
		asked := with(chosen, params{"fn": function})
		a.add("source", asked, nil)
		a.add("assembly", asked, nil)
		a.add("flame", with(asked, params{"tree": "callers"}), params{"boxes": "1000"})
		a.add("flame", with(asked, params{"tree": "callees"}), params{"boxes": "1000"})
	}
}

func (a *archive) addTimeline(findings []evidence) {
	x := a.site.first.lanes
	if x == nil {
		return
	}
	a.add("lanes", nil, nil)
	var ids, rows []string
	for _, lane := range x.Lanes {
		ids = append(ids, lane.ID)
		for _, row := range lane.Rows {
			rows = append(rows, row.ID)
		}
	}
	ids = append(ids, rows...)
	spans, columns := x.Spans, 2000
	if x.Spans > exportSpans {
		if len(ids) > exportLanes {
			a.capped("The timeline has %d of its %d lanes.", exportLanes, len(ids))
			ids = ids[:exportLanes]
		}
		spans = x.MaxSpans(ids, exportSpans)
		a.capped("A lane of the timeline with more than %d spans has only their means.", spans)
	}
	a.capped("The timeline's counts and means are in steps of %s.", unit.Nanoseconds(float64(x.Duration)/float64(columns)))
	tile, err := x.Tile(lanes.Window{To: x.Duration, Columns: columns}, ids, spans)
	if a.put("tile", nil, tile, err); err != nil {
		return
	}
	sites := slices.Sorted(maps.Keys(tile.Styles))
	if len(sites) > exportSites {
		a.capped("The timeline has %d of its spans' %d stacks.", exportSites, len(sites))
		sites = sites[:exportSites]
	}
	for _, e := range findings {
		if e.Moment != nil {
			sites = append(sites, e.Moment.Site)
		}
	}
	for _, id := range sites {
		a.add("site", params{"id": strconv.Itoa(id)}, nil)
	}
}

func (a *archive) write(w io.Writer) error {
	script, scriptErr := assets.ReadFile("assets/page.js")
	style, styleErr := assets.ReadFile("assets/page.css")
	licences, licencesErr := assets.ReadFile("assets/licences.txt")
	// Marshal escapes "<", so no name or source can end the element that it is in.
	data, err := json.Marshal(a)
	if err := errors.Join(scriptErr, styleErr, licencesErr, err); err != nil {
		return err
	}
	hash := func(text []byte) string {
		sum := sha256.Sum256(text)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	head := fmt.Sprintf("<meta http-equiv=\"Content-Security-Policy\" content=\"%s; script-src %s; style-src %s\">\n<style>%s</style>", basePolicy, hash(script), hash(style), style)
	body := fmt.Sprintf("<script id=\"export\" type=\"application/json\">%s</script>\n<script>%s</script>\n<script type=\"text/plain\">\nThe script above includes:\n\n%s</script>", data, script, licences)
	_, err = fmt.Fprintf(w, page, head, body)
	return err
}
