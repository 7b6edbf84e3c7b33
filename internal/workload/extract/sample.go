package extract

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/workload/extract/recorder"
)

// A call is one that began and returned.
type call struct {
	number  int64 // in its process
	burst   int   // equal for calls that must stay together and in order
	types   []string
	args    []recorder.Value
	changed []int
}

// A sample is the calls that a benchmark replays, with all that they lead to.
type sample struct {
	dir     string // holds the copies of files
	calls   []call
	globals []recorder.Value // references to the package variables that are set first
	objects map[int]recorder.Value
	changed map[int]bool
	text    []byte

	complete bool // every call of the run is in it
	failures map[recorder.Failure]int
}

// readSample joins the records of all processes. Of the package's variables it
// keeps the last state, or the first of one that the calls take on from there.
func readSample(dir string, plan recorder.Plan, isWritten func(variable string) bool) (*sample, error) {
	s := &sample{dir: dir, objects: map[int]recorder.Value{}, changed: map[int]bool{}, failures: map[recorder.Failure]int{}}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var processes []process
	thinning := int64(1)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, recorder.RecordsPrefix) && !strings.HasSuffix(name, recorder.TextSuffix) {
			p, err := s.readProcess(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			processes, thinning = append(processes, p), max(thinning, p.thinning)
		}
	}
	slices.SortStableFunc(processes, func(a, b process) int { return cmp.Compare(len(b.calls), len(a.calls)) })
	bursts := 0
	for _, p := range processes {
		last := int64(-1)
		for _, c := range p.calls {
			if stratum := c.number / plan.Stratum; stratum%thinning == 0 {
				if stratum != last {
					bursts, last = bursts+1, stratum
				}
				c.burst = bursts
				s.calls = append(s.calls, c)
			}
		}
	}
	if len(s.calls) == 0 {
		return s, nil
	}
	s.complete = int64(len(s.calls)) == plan.Calls
	s.keepCommonestTypes()
	for _, c := range s.calls {
		for _, id := range c.changed {
			s.changed[id] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(processes[0].globals)) {
		states := processes[0].globals[name]
		if s.complete && isWritten(name) {
			states = states[:1]
		}
		s.globals = append(s.globals, states[len(states)-1])
	}
	return s, nil
}

// A process is what one of a run's processes recorded.
type process struct {
	calls    []call
	globals  map[string][]recorder.Value
	thinning int64
}

// readProcess adds a file's objects and text to the sample, after those that it has.
func (s *sample) readProcess(name string) (process, error) {
	file, err := os.Open(name)
	if err != nil {
		return process{}, err
	}
	defer file.Close()
	text, err := os.ReadFile(name + recorder.TextSuffix)
	if err != nil {
		return process{}, err
	}
	firstID, firstByte := 0, len(s.text)
	for id := range s.objects {
		firstID = max(firstID, id)
	}
	s.text = append(s.text, text...)
	shift := func(v *recorder.Value) {
		if v.Kind == recorder.Reference {
			v.Object += firstID
		} else if v.High > 0 {
			v.Low, v.High = v.Low+firstByte, v.High+firstByte
		}
	}

	p, open := process{globals: map[string][]recorder.Value{}}, map[int64]call{}
	for decoder := gob.NewDecoder(bufio.NewReader(file)); ; {
		var r recorder.Record
		if decoder.Decode(&r) != nil {
			break // at the end, or where the program was killed
		}
		for id, object := range r.Objects {
			each(&object, shift)
			s.objects[id+firstID] = object
		}
		for _, global := range r.Globals {
			shift(&global)
			p.globals[global.Field] = append(p.globals[global.Field], global)
		}
		switch c := open[r.Call]; {
		case r.Failure != "":
			s.failures[r.Failure]++
		case r.Ended:
			for _, id := range r.Changed {
				c.changed = append(c.changed, id+firstID)
			}
			p.calls, p.thinning = append(p.calls, c), r.Thinning
		default:
			for i := range r.Args {
				each(&r.Args[i], shift)
			}
			open[r.Call] = call{number: r.Call, types: r.Types, args: r.Args}
		}
	}
	slices.SortFunc(p.calls, func(a, b call) int { return cmp.Compare(a.number, b.number) })
	return p, nil
}

// each visits a value and its parts, and does not follow references.
func each(v *recorder.Value, visit func(*recorder.Value)) {
	visit(v)
	for i := range v.Elems {
		each(&v.Elems[i], visit)
	}
}

// keepCommonestTypes keeps the calls of one instance of a generic function.
func (s *sample) keepCommonestTypes() {
	instance := func(c call) string { return strings.Join(c.types, ";") }
	counts, commonest := map[string]int{}, instance(s.calls[0])
	for _, c := range s.calls {
		if counts[instance(c)]++; counts[instance(c)] > counts[commonest] {
			commonest = instance(c)
		}
	}
	s.calls = slices.DeleteFunc(s.calls, func(c call) bool { return instance(c) != commonest })
}

// roots returns the arguments of all the calls, and the package's variables.
func (s *sample) roots() []recorder.Value {
	var roots []recorder.Value
	for _, c := range s.calls {
		roots = append(roots, c.args...)
	}
	return append(roots, s.globals...)
}

// reach returns the objects that values lead to, nearest first, with the number
// of references to each.
func (s *sample) reach(roots ...recorder.Value) (order []int, references map[int]int) {
	references = map[int]int{}
	note := func(v *recorder.Value) {
		if v.Kind != recorder.Reference {
			return
		}
		if references[v.Object]++; references[v.Object] == 1 {
			order = append(order, v.Object)
		}
	}
	for i := range roots {
		each(&roots[i], note)
	}
	for i := 0; i < len(order); i++ {
		object := s.objects[order[i]]
		each(&object, note)
	}
	return order, references
}

// column returns one argument of every call.
func (s *sample) column(i int) []recorder.Value {
	values := make([]recorder.Value, len(s.calls))
	for n, c := range s.calls {
		values[n] = c.args[i]
	}
	return values
}

// changes reports whether some call changes what the values lead to.
func (s *sample) changes(roots ...recorder.Value) bool {
	order, _ := s.reach(roots...)
	return slices.ContainsFunc(order, func(id int) bool { return s.changed[id] })
}

// A Loss is a part of the arguments that could not be recorded.
type Loss struct {
	Name string `json:"name"` // the argument, and the fields that lead to the part
	Type string `json:"type"`
	// Replaced is set if something that does no work stands in for it, and not its zero value.
	Replaced bool `json:"replaced"`
}

// losses returns the shortest way to each field that could not be recorded.
func (s *sample) losses(name string, roots ...recorder.Value) (losses []Loss) {
	type step struct {
		value recorder.Value
		name  string
	}
	var queue []step
	for _, root := range roots {
		queue = append(queue, step{root, name})
	}
	seen, reported := map[int]bool{}, map[[2]string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		v, name := queue[0].value, queue[0].name
		if field := [2]string{v.Field, v.Lost}; v.Lost != "" && !reported[field] {
			reported[field], losses = true, append(losses, Loss{name, v.Lost, v.Kind == recorder.Expression})
		}
		if v.Kind == recorder.Reference && !seen[v.Object] {
			seen[v.Object], queue = true, append(queue, step{s.objects[v.Object], name})
		}
		// A name stops growing where a list would make it as long as itself.
		const longName = 80
		for _, elem := range v.Elems {
			switch {
			case elem.Lost == "" && elem.Kind != recorder.Reference && len(elem.Elems) == 0:
			case len(name) < longName && v.Kind == recorder.Struct:
				queue = append(queue, step{elem, name + "." + elem.Field})
			case len(name) < longName && (v.Kind == recorder.List || v.Kind == recorder.Map):
				queue = append(queue, step{elem, name + "[…]"})
			default:
				queue = append(queue, step{elem, name})
			}
		}
	}
	return losses
}

// shuffle puts the bursts in a random order, so that a benchmark which stops part
// of the way through has still seen a fair sample. It leaves them be if one
// changes what another uses.
func (s *sample) shuffle() {
	var bursts [][]call
	for i, c := range s.calls {
		if i == 0 || c.burst != s.calls[i-1].burst {
			bursts = append(bursts, nil)
		}
		bursts[len(bursts)-1] = append(bursts[len(bursts)-1], c)
	}
	user := map[int]int{} // of each object, the first burst that has it
	shared := map[int]bool{}
	for n, burst := range bursts {
		var queue []recorder.Value
		for _, c := range burst {
			queue = append(queue, c.args...)
		}
		for ; len(queue) > 0 && len(s.changed) > 0; queue = queue[1:] {
			each(&queue[0], func(v *recorder.Value) {
				if first, known := user[v.Object]; v.Kind == recorder.Reference && !known {
					user[v.Object], queue = n, append(queue, s.objects[v.Object])
				} else if v.Kind == recorder.Reference && first != n {
					shared[v.Object] = true
				}
			})
		}
	}
	var references []recorder.Value
	for id := range shared {
		references = append(references, recorder.Value{Kind: recorder.Reference, Object: id})
	}
	if s.changes(references...) {
		return
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(bursts), func(i, j int) { bursts[i], bursts[j] = bursts[j], bursts[i] })
	s.calls = slices.Concat(bursts...)
}

// A textIndex lays out the parts of a sample's text that its calls use.
type textIndex struct {
	text  []byte
	spans []span // in order, and apart
}

type span struct{ low, high, moved int }

func (s *sample) indexText() textIndex {
	var used []span
	note := func(v *recorder.Value) {
		if v.High > 0 {
			used = append(used, span{low: v.Low, high: v.High})
		}
	}
	values := s.roots()
	order, _ := s.reach(values...)
	for _, id := range order {
		values = append(values, s.objects[id])
	}
	for i := range values {
		each(&values[i], note)
	}
	slices.SortFunc(used, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	var index textIndex
	for _, next := range used {
		if n := len(index.spans); n == 0 || next.low > index.spans[n-1].high {
			index.spans = append(index.spans, span{next.low, next.low, len(index.text)})
		}
		if last := &index.spans[len(index.spans)-1]; next.high > last.high {
			index.text, last.high = append(index.text, s.text[last.high:next.high]...), next.high
		}
	}
	return index
}

// bounds returns where a value's text lies in the index's.
func (t textIndex) bounds(v recorder.Value) (low, high int) {
	i, _ := slices.BinarySearchFunc(t.spans, v.High, func(s span, high int) int { return cmp.Compare(s.high, high) })
	low = t.spans[i].moved + v.Low - t.spans[i].low
	return low, low + v.High - v.Low
}
