package query

import (
	"cmp"
	"slices"
	"sort"
)

// A Tree is stacks arranged so that any part of their flame graph can be laid
// out in a time that follows the number of boxes drawn.
type Tree struct {
	Measure
	names []string  // sorted
	paths [][]int32 // sorted, root first

	// Running sums over paths. A path's width is the magnitude of its value,
	// plus that of its base, so that what has gone still takes up room.
	widths, values, bases []int64

	// Where paths lead from a function to its callers, a path does not end where
	// its cost was measured. selves then has each function's own cost, by name.
	selves []int64
}

type branch struct {
	path        []int32
	value, base int64
}

// NewTree arranges some stacks, beside those of a base if that is not nil.
func NewTree(f Folded, base *Folded) *Tree {
	branches := make([]branch, len(f.Stacks))
	for i, s := range f.Stacks {
		branches[i] = branch{path: s.Path, value: s.Value}
	}
	if base == nil {
		return newTree(f.Measure, f.Names, branches)
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Names, base.Names))))
	rename := renamer(f.Names, names)
	for i := range branches {
		branches[i].path = rename(branches[i].path)
	}
	rename = renamer(base.Names, names)
	for _, s := range base.Stacks {
		branches = append(branches, branch{path: rename(s.Path), base: s.Value})
	}
	// As with pprof's -diff_base, shares are of the base's total.
	measure := base.Measure
	measure.Diff = true
	return newTree(measure, names, sortBranches(branches))
}

func renamer(from, to []string) func([]int32) []int32 {
	numbers := make([]int32, len(from))
	for i, name := range from {
		number, _ := slices.BinarySearch(to, name)
		numbers[i] = int32(number)
	}
	return func(path []int32) []int32 {
		renamed := make([]int32, len(path))
		for i, name := range path {
			renamed[i] = numbers[name]
		}
		return renamed
	}
}

func sortBranches(branches []branch) []branch {
	slices.SortFunc(branches, func(a, b branch) int { return slices.Compare(a.path, b.path) })
	return branches
}

func newTree(measure Measure, names []string, sorted []branch) *Tree {
	n := len(sorted)
	t := &Tree{measure, names, make([][]int32, n), make([]int64, n+1), make([]int64, n+1), make([]int64, n+1), nil}
	for i, b := range sorted {
		t.paths[i] = b.path
		t.widths[i+1], t.values[i+1], t.bases[i+1] = t.widths[i]+abs(b.value)+abs(b.base), t.values[i]+b.value, t.bases[i]+b.base
	}
	return t
}

// reshape returns the tree of the edited paths, less those that become empty.
func (t *Tree) reshape(edit func(path []int32) []int32) *Tree {
	var branches []branch
	for i, path := range t.paths {
		if path = edit(path); len(path) > 0 {
			branches = append(branches, branch{path, t.values[i+1] - t.values[i], t.bases[i+1] - t.bases[i]})
		}
	}
	return newTree(t.Measure, t.names, sortBranches(branches))
}

func reversed(path []int32) []int32 {
	path = slices.Clone(path)
	slices.Reverse(path)
	return path
}

// Inverted returns the tree whose roots are where the cost was measured.
func (t *Tree) Inverted() *Tree { return t.reshape(reversed).withSelvesOf(t) }

func (t *Tree) withSelvesOf(topDown *Tree) *Tree {
	t.selves = make([]int64, len(t.names))
	for i, path := range topDown.paths {
		t.selves[path[len(path)-1]] += topDown.values[i+1] - topDown.values[i]
	}
	return t
}

// Callees returns the tree of what a function calls, with it as the root.
func (t *Tree) Callees(function string) *Tree {
	return t.around(function, func(path []int32, at int) []int32 { return path[at:] })
}

// Callers returns the tree of what calls a function, with it as the root.
func (t *Tree) Callers(function string) *Tree {
	return t.around(function, func(path []int32, at int) []int32 { return reversed(path[:at+1]) }).withSelvesOf(t)
}

// around cuts each path at its outermost call to a function.
func (t *Tree) around(function string, cut func(path []int32, at int) []int32) *Tree {
	name, found := slices.BinarySearch(t.names, function)
	return t.reshape(func(path []int32) []int32 {
		if at := slices.Index(path, int32(name)); found && at >= 0 {
			return cut(path, at)
		}
		return nil
	})
}

// A Match is the cost of the stacks that hold any of some functions.
type Match struct {
	Names []string `json:"names"`
	Value int64    `json:"value"`
	Share float64  `json:"share"`
}

// Search finds the functions that match a regular expression.
func (t *Tree) Search(pattern string) (Match, error) {
	matches, err := Matcher(pattern)
	if err != nil {
		return Match{}, err
	}
	match, wanted := Match{Names: []string{}}, make([]bool, len(t.names))
	for i, name := range t.names {
		if wanted[i] = matches(name); wanted[i] {
			match.Names = append(match.Names, name)
		}
	}
	for i, path := range t.paths {
		if slices.ContainsFunc(path, func(name int32) bool { return wanted[name] }) {
			match.Value += t.values[i+1] - t.values[i] - (t.bases[i+1] - t.bases[i])
		}
	}
	match.Share = t.Share(match.Value)
	return match, nil
}

// A Slice is the boxes of a flame graph that show between two positions, each
// before those of its callees. The first is the whole.
type Slice struct {
	Measure
	Names  []string `json:"names"`
	Cells  []Cell   `json:"cells"`
	Capped bool     `json:"capped,omitempty"` // there were more than the limit
}

// A Cell is a box. Positions and widths are in the tree's unit.
type Cell struct {
	Name  int     `json:"name"` // in Names; -1 for the whole, and for a remainder
	Depth int     `json:"depth"`
	Left  int64   `json:"left"`
	Width int64   `json:"width"`
	Value int64   `json:"value"`
	Self  int64   `json:"self,omitempty"` // in a tree of callers, over all of the function's calls
	Base  int64   `json:"base,omitempty"`
	Share float64 `json:"share"`          // of Value less Base
	Rest  int     `json:"rest,omitempty"` // how many narrow neighbours it stands for
}

// Slice lays out up to limit boxes between two positions; a to of 0 means the
// end. Neighbours too narrow to fill one of the columns are joined in a remainder.
func (t *Tree) Slice(from, to int64, columns, limit int) Slice {
	to = cmp.Or(to, t.widths[len(t.paths)])
	least := (to - from) / int64(max(columns, 1))
	slice, numbers := Slice{Measure: t.Measure, Names: []string{}}, map[int32]int{}

	// Going by depth makes the limit cut off the tips, and not one side.
	type stretch struct{ start, end, depth int }
	var pending []stretch
	add := func(s stretch, name, rest int) {
		value, base := t.values[s.end]-t.values[s.start], t.bases[s.end]-t.bases[s.start]
		cell := Cell{Name: name, Depth: s.depth, Left: t.widths[s.start], Width: t.widths[s.end] - t.widths[s.start],
			Value: value, Base: base, Share: t.Share(value - base), Rest: rest}
		if rest == 0 {
			callees := s.start + sort.Search(s.end-s.start, func(i int) bool { return len(t.paths[s.start+i]) > s.depth })
			if cell.Self = t.values[callees] - t.values[s.start]; t.selves != nil && s.depth > 0 {
				cell.Self = t.selves[t.paths[s.start][s.depth-1]]
			}
			pending = append(pending, stretch{callees, s.end, s.depth + 1})
		} else if cell.Width < least {
			return
		}
		slice.Cells = append(slice.Cells, cell)
	}
	add(stretch{0, len(t.paths), 0}, -1, 0)
	for ; len(pending) > 0 && len(slice.Cells) < limit; pending = pending[1:] {
		row := pending[0]
		rest, joined := stretch{depth: row.depth}, 0
		flush := func() {
			if joined > 0 {
				add(rest, -1, joined)
			}
			joined = 0
		}
		for start, end := row.start, 0; start < row.end && t.widths[start] < to; start = end {
			name := t.paths[start][row.depth-1]
			end = start + sort.Search(row.end-start, func(i int) bool { return t.paths[start+i][row.depth-1] != name })
			switch {
			case t.widths[end] <= from:
			case t.widths[end]-t.widths[start] < least:
				if joined++; joined == 1 {
					rest.start = start
				}
				rest.end = end
			default:
				flush()
				if _, known := numbers[name]; !known {
					numbers[name], slice.Names = len(slice.Names), append(slice.Names, t.names[name])
				}
				add(stretch{start, end, row.depth}, numbers[name], 0)
			}
		}
		flush()
	}
	slice.Capped = slices.ContainsFunc(pending, func(s stretch) bool { return s.start < s.end })
	return slice
}
