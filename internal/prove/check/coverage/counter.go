package coverage

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// A site is a place in a file where a counter can go.
type site struct {
	file   *file
	offset int
	form   form
}

func (f *file) site(pos token.Pos, how form) site { return site{f, f.offset(pos), how} }

func (f *file) startup() site { return site{file: f, form: atStartup} }

// A form is the way in which a counter is written. Counters at one offset are
// written in the order of their forms.
type form int

const (
	beforeStatement form = iota
	afterStatement
	beforeOperand // of && or ||, or a whole condition
	asElse        // at the closing brace of an if statement that has no else
	atStartup     // marked by the runtime, when the file's package is initialised
)

// spell returns the text that makes a call in this form.
func (f form) spell(call string) string {
	switch f {
	case beforeStatement:
		return call + "; "
	case afterStatement:
		return "; " + call + " "
	case beforeOperand:
		// A comparison is an untyped boolean, so it suits any boolean type,
		// and && needs no brackets on either side of && or ||.
		return call + " == 0 && "
	case asElse:
		return "} else { " + call + " "
	default:
		return ""
	}
}

// insertCounters returns the text of f with its counters, and with the imports
// of the runtime. The id tells its names from those of other files.
func insertCounters(f *file, id int, sites []site, counters map[site]int) []byte {
	sites = slices.SortedFunc(slices.Values(sites), func(a, b site) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.form, b.form))
	})
	done := f.offset(f.syntax.Name.End())
	text := append(slices.Clone(f.text[:done]), `; import (whet_syscall "syscall"; whet_unsafe "unsafe")`...)
	for _, s := range sites {
		if s.form != atStartup {
			text = append(text, f.text[done:s.offset]...)
			text = append(text, s.form.spell(fmt.Sprintf("whet_hit%d(%d)", id, counters[s]))...)
			done = s.offset
		}
	}
	return append(text, f.text[done:]...)
}

// runtime returns the declarations that end each file with counters. A file of
// their own would be left out of a package that is named by its files.
func (p *Probe) runtime(id, startup int, goos string) string {
	mapping := mapOnUnix
	if goos == "windows" {
		mapping = mapOnWindows
	}
	return strings.NewReplacer(
		"$ID", strconv.Itoa(id),
		"$SIZE", strconv.Itoa(len(p.counters)),
		"$STARTUP", strconv.Itoa(startup),
		"$VARIABLE", strconv.Quote(p.variable),
	).Replace(strings.Replace(runtimeText, "$MAP", mapping, 1))
}

// runtimeText is in the language of Go 1.12.
//
// The log is opened while the package is initialised, or by the first counter
// if that comes sooner. From then on a counter is a plain load and store that
// the race detector does not see: a lock or an atomic operation would order the
// program's goroutines, and hide its races.
//
// A counter reaches whet_marks through an interface, since Go would otherwise
// delay the initialisation of each variable whose value runs a counter.
const runtimeText = `

var whet_marks$ID *[$SIZE]uint8
var whet_unlogged$ID [$SIZE]uint8
var whet_started$ID = whet_hit$ID($STARTUP)

type whet_log$ID struct{}

func whet_hit$ID(whet_n int) int {
	return interface{ whet_mark(int) int }(whet_log$ID{}).whet_mark(whet_n)
}

//go:norace
func (whet_log$ID) whet_mark(whet_n int) int {
	if whet_marks$ID == nil {
		whet_marks$ID = whet_open$ID()
	}
	if whet_marks$ID[whet_n] == 0 {
		whet_marks$ID[whet_n] = 1
	}
	return 0
}

func whet_open$ID() *[$SIZE]uint8 {
	whet_path, _ := whet_syscall.Getenv($VARIABLE)
	if whet_path == "" {
		return &whet_unlogged$ID
	}
	whet_file, whet_err := whet_syscall.Open(whet_path, whet_syscall.O_RDWR|whet_syscall.O_CLOEXEC, 0)
	if whet_err != nil {
		return &whet_unlogged$ID
	}
	defer whet_syscall.Close(whet_file)
$MAP}
`

const mapOnUnix = `	whet_view, whet_err := whet_syscall.Mmap(whet_file, 0, $SIZE, whet_syscall.PROT_READ|whet_syscall.PROT_WRITE, whet_syscall.MAP_SHARED)
	if whet_err != nil {
		return &whet_unlogged$ID
	}
	return (*[$SIZE]uint8)(whet_unsafe.Pointer(&whet_view[0]))
`

const mapOnWindows = `	whet_mapping, whet_err := whet_syscall.CreateFileMapping(whet_file, nil, whet_syscall.PAGE_READWRITE, 0, 0, nil)
	if whet_err != nil {
		return &whet_unlogged$ID
	}
	defer whet_syscall.CloseHandle(whet_mapping)
	whet_view, whet_err := whet_syscall.MapViewOfFile(whet_mapping, whet_syscall.FILE_MAP_WRITE, 0, 0, $SIZE)
	if whet_err != nil {
		return &whet_unlogged$ID
	}
	return *(**[$SIZE]uint8)(whet_unsafe.Pointer(&whet_view))
`
