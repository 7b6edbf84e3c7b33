package cost

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// words are what is said of a cause. Advice must be true of today's Go: defer is
// cheap outside loops, m[string(b)] does not copy, and a pool wants pointers.
type words struct{ title, reason, advice string }

func (d *diagnoser) words(c *cause) words {
	// The line that is shown may be only the call of what was inlined there.
	if c.mixed != nil && c.kind != finding.Compute {
		return words{"Small costs", fmt.Sprintf("No one line here costs much. Together, the most goes to %s.", family(c.kind)),
			fmt.Sprintf("\"whet list %s\" shows them by line. One change to what they have in common, or to how often the function is called, mends them all.", source.Symbol(c.lead().Function).Name())}
	}
	w := d.kindWords(c)
	if a := c.lead(); a.Via != "" {
		w.reason += fmt.Sprintf(" This line reaches it through %s.", short(a.Via))
	}
	if a := c.lead(); a.StartUp.Of(a) > 0.9 && c.kind != finding.RetainedMemory {
		if c.kind == finding.RegexpCompile || a.Callee != "" {
			w.reason = fmt.Sprintf("The time is in %s.", calleeName(a))
		}
		w.reason += " This runs while packages are initialised, so every start of the program pays for it."
		w.advice = "Put it off until it is first needed, as with sync.OnceValue, or generate the result ahead of time."
	}
	return w
}

func (d *diagnoser) kindWords(c *cause) words {
	a := c.lead()
	var w words
	switch c.kind {
	case finding.SmallIO:
		w = d.smallIOWords(a)
	case finding.Syscall:
		w = syscallWords(a)
	case finding.MapAccess:
		w = mapAccessWords(a)
	case finding.MapGrowth:
		w = mapGrowthWords(c)
	case finding.SliceGrowth:
		w = d.sliceGrowthWords(a)
	case finding.HeapEscape:
		w = d.escapeWords(a)
	case finding.Allocation:
		w = d.allocationWords(a)
	case finding.RetainedMemory:
		w = d.retainedWords(c)
	case finding.StringConcat:
		w = d.concatWords(a)
	case finding.Conversion:
		w = conversionWords(a)
	case finding.Formatting:
		w = formattingWords(a)
	case finding.RegexpCompile:
		w = words{"Regexp compilation", fmt.Sprintf("%s compiles the pattern again on every call.", calleeName(a)),
			"Compile it once, into a package-level variable with regexp.MustCompile. If the patterns vary, cache the compiled ones."}
	case finding.Reflection:
		w = reflectionWords(a)
	case finding.Sorting:
		w = sortingWords(a)
	case finding.Cgo:
		w = d.cgoWords(a)
	case finding.GCPressure:
		w = words{"Forced garbage collection", fmt.Sprintf("%s runs a whole collection on each call, and waits for it.", calleeName(a)),
			"Remove the call and let the runtime pace collections. To bound memory, set GOMEMLIMIT."}
	case finding.LockContention:
		w = lockWords(c)
	case finding.ChannelWait:
		w = channelWords(c)
	case finding.TinyGoroutines:
		w = words{"Goroutine starts", "Starting and scheduling goroutines here costs much beside the work that they do.",
			"Give each goroutine more work: divide the input into about GOMAXPROCS pieces, or call directly below some size."}
	default:
		return d.computeWords(c)
	}
	if beyondReach(a, c.kind) {
		w.reason = fmt.Sprintf("Much of the time in %s goes to %s.%s", calleeName(a), lowerFirst(w.title), inside(a))
		w.advice = libraryAdvice(a)
	}
	return w
}

// beyondReach reports whether the work is a library's own doing, so that advice
// on how to write it would be for the library's authors.
func beyondReach(a *attribute.Account, kind finding.Kind) bool {
	pkg := source.Symbol(a.Callee).Package()
	switch {
	case kind == finding.Syscall, kind == finding.Cgo, kind == finding.RetainedMemory, kind == finding.SmallIO && !a.Foreign:
		return false
	case a.Foreign:
		return true
	case a.Callee == "", kind == finding.Allocation, kind == finding.SliceGrowth, kind == finding.GCPressure, attribute.IsLock(a.Callee), pkg == "maps":
		return false
	}
	thinWrappers := map[string]finding.Kind{"regexp": finding.RegexpCompile, "log": finding.Formatting, "encoding/binary": finding.Reflection}
	return attribute.LibraryKind(pkg, source.Symbol(a.Callee).Name()) != kind && thinWrappers[pkg] != kind
}

func lowerFirst(text string) string { return strings.ToLower(text[:1]) + text[1:] }

// inside returns a sentence on where a library call spends its time, or "".
func inside(a *attribute.Account) string {
	var parts []string
	for _, function := range a.Hotspots.Ranked() {
		share := ratio(a.Hotspots[function], a.CPU)
		if function == "" || function == a.Callee && share > 0.5 || len(parts) == 3 || share < 0.04 {
			break
		}
		for _, at := range a.Hotlines.Ranked() {
			if at.Function == function {
				parts = append(parts, fmt.Sprintf("%s (%s, %s:%d)", short(function), unit.Percent(share), path.Base(at.File), at.Line))
				break
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " Inside it, the most goes to " + strings.Join(parts, ", ") + "."
}

func (d *diagnoser) smallIOWords(a *attribute.Account) words {
	direction, verb, w := a.Transfers.Top(), "read", words{title: "Unbuffered reads"}
	what, opened := "file", "opened"
	if a.Network > a.CPU/2 {
		what, opened = "connection", "made"
	}
	w.advice = fmt.Sprintf("Wrap the %s in a bufio.Reader where it is %s.", what, opened)
	if direction == attribute.Writing {
		verb, w.title = "write", "Unbuffered writes"
		w.advice = fmt.Sprintf("Wrap the %s in a bufio.Writer where it is %s, and before it is closed call Flush and check the error, since failed writes show only there.", what, opened)
	}
	switch name := calleeName(a); {
	case strings.HasSuffix(name, ".Flush"):
		w.title, w.advice = "Frequent flushes", "Flush once at the end, or when a reader is waiting, and not after every write."
	case strings.HasPrefix(name, "fmt.Print"):
		w.advice = "os.Stdout has no buffer. Print through bufio.NewWriter(os.Stdout) with fmt.Fprint, and call Flush, checking its error, before the program ends, also by os.Exit or log.Fatal."
	case strings.HasPrefix(name, "fmt.Scan"):
		w.advice = "os.Stdin has no buffer. Read through bufio.NewReader(os.Stdin) with fmt.Fscan, or use a bufio.Scanner."
	case hasPrefix(name, "log.", "slog."):
		w.advice = "Log less on this path, or give the logger a bufio.Writer and flush it before the program ends."
	case strings.HasSuffix(name, "At"):
		w.advice = "Move a larger block in each call, and work on it in memory."
	}
	w.reason = fmt.Sprintf("Each call to %s makes a %s system call on a %s.", calleeName(a), verb, what)
	if calls, bytes := d.transfers(direction); calls >= 1000 {
		w.reason += fmt.Sprintf(" The program made %s %ss, of %s on average.", unit.Count(calls), verb, unit.Bytes(math.Round(bytes/calls)))
	}
	return w
}

func syscallWords(a *attribute.Account) words {
	w := words{"System calls", fmt.Sprintf("%s spends its time in the kernel.", calleeName(a)),
		"Make fewer calls: keep the result or the open file, or do more in each call."}
	switch {
	case a.Foreign:
		w.reason = fmt.Sprintf("This goroutine of a library's spends its time in the kernel, through %s.", calleeName(a))
		w.advice = "None of your code is on this stack. Fewer and larger requests, over connections that stay open, make fewer calls."
	case a.Transfers.Top() != 0 && !hasPrefix(calleeName(a), "os.ReadFile", "os.WriteFile"):
		w.reason = fmt.Sprintf("%s spends its time in the kernel, moving data. It is already buffered, or moves large pieces.", calleeName(a))
		w.advice = "Move less data, or move it once. A larger buffer saves calls but not copying."
	}
	return w
}

func (d *diagnoser) cgoWords(a *attribute.Account) words {
	const short, long = 300, 3000 // nanoseconds: a crossing is much of the one, and little of the other
	w := words{"Calls to C", fmt.Sprintf("The time is in %s and in crossing into C, which costs tens of nanoseconds a call. A Go profile cannot see inside C.", calleeName(a)),
		"If the calls are many and small, pass a batch in one call, or write the function in Go. If they are few, profile the C code with perf."}
	if d.Summary == nil || len(d.Summary.Processes) != 1 {
		return w
	}
	// Only the whole program's calls are counted.
	calls := d.Summary.Processes[0].Runtime.Metrics["/cgo/go-to-c-calls:calls"]
	var inC float64
	for _, other := range d.ledger.Accounts {
		inC += other.ByKind[finding.Cgo]
	}
	switch {
	case ratio(a.CPU, calls) > long:
		w.reason = fmt.Sprintf("The time is inside %s, where a Go profile cannot see. The program made only %s calls to C, so crossing costs little.", calleeName(a), unit.Count(calls))
		w.advice = "Ask less of the C code, or profile it with perf."
	case calls > 0 && inC/calls < short:
		w.reason += fmt.Sprintf(" The program made %s calls to C, of %s on average.", unit.Count(calls), unit.Nanoseconds(inC/calls))
		w.advice = "Pass a batch in one call, or write the function in Go."
	}
	return w
}

func formattingWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Formatting", fmt.Sprintf("%s interprets its format and inspects each argument at run time, on every call.", name),
		"Use strconv and concatenation, or strconv's Append functions on a buffer that you keep."}
	switch {
	case strings.Contains(strings.ToLower(name), "scan"):
		w.advice = "Split the text with strings.Cut or a bufio.Scanner, and parse the pieces with strconv."
	case name == "fmt.Errorf":
		w.advice = "On a path this common, return an error made once, or a typed error that formats itself only when printed."
	case strings.HasPrefix(name, "log."):
		w.advice = "Log less on this path."
	case strings.HasPrefix(name, "fmt.Fprint"):
		w.advice = "Write the pieces directly, with WriteString and strconv's Append functions."
	}
	return w
}

func reflectionWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Reflection", fmt.Sprintf("%s examines types at run time, on every call.", name),
		"Use a type switch, generics or direct field access. If reflection must stay, look fields and methods up once for each type, and keep their indexes."}
	switch {
	case name == "reflect.DeepEqual":
		w.advice = "Compare with ==, slices.Equal, maps.Equal or an Equal method."
	case hasPrefix(name, "json.", "xml.", "gob."):
		w.reason = fmt.Sprintf("%s works through the text and the value by reflection, on every call.%s", name, inside(a))
		w.advice = "Encode or decode less often, and use a struct with only the fields that you need, not a map or any. For a hot type, write or generate its codec."
	case strings.HasPrefix(name, "template.") && strings.Contains(name, "Parse"):
		w.title, w.reason, w.advice = "Template parsing", name+" parses the template again on every call.", "Parse it once and keep it."
	case strings.HasPrefix(name, "template."):
		w.advice = "Cache what it renders, or write the hottest part in Go."
	case strings.HasPrefix(name, "binary."):
		w.advice = "Use the byte order's own methods, such as binary.LittleEndian.Uint32 and AppendUint32, field by field."
	}
	return w
}

func sortingWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Sorting", fmt.Sprintf("The time is in %s and the comparisons that it makes.", name),
		"Sort once and not on every use; for the least or the first few, use slices.Min or a heap. Work out costly keys before sorting."}
	if oneOf(name, "sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable") {
		w.reason = fmt.Sprintf("%s makes an indirect call for every comparison and every swap.", name)
		w.advice = "slices.Sort and slices.SortFunc swap directly, and are usually faster. " + w.advice
	}
	return w
}

func lockWords(c *cause) words {
	w := words{"Lock contention", "Goroutines compete for this lock, so they spin or sleep in turn, and more cores make it slower.",
		"Let each goroutine work on its own copy and combine them at the end, split the lock by key, or hold it for less. For one number, use sync/atomic."}
	if wait := max(c.Blocked, c.Delayed); wait > 0 {
		w.reason += fmt.Sprintf(" Between them they waited %s.", unit.Nanoseconds(wait))
	}
	return w
}

func channelWords(c *cause) words {
	const handOff = 50_000 // nanoseconds; a wait this short is for the switch itself
	w := words{"Channel operations", "Each value takes the channel's lock, and often puts one goroutine to sleep and wakes another.",
		"Send batches and not single items, or give the channel a buffer if it has none. If one goroutine could do both sides, call a function instead."}
	switch {
	case c.Blocks > 0 && c.Blocked/c.Blocks > handOff:
		w.title = "Waiting on a channel"
		w.reason = fmt.Sprintf("Goroutines waited here %s times, for %s on average, because the other end was not ready.", unit.Count(c.Blocks), unit.Nanoseconds(c.Blocked/c.Blocks))
		w.advice = "The other end sets the pace: make it faster, or run more of it. A buffer helps only if it works in bursts."
	case c.Goroutines > 0 && c.Time() == 0:
		w.title, w.reason = "Waiting on a channel", "These goroutines were all blocked on a channel here at one moment."
		w.advice = "If they are not idle workers, see that each can end: close the channel, or select on a context as well."
	}
	return w
}

func (d *diagnoser) computeWords(c *cause) words {
	a := c.lead()
	if a.Callee != "" {
		return words{"Computation in " + calleeName(a), fmt.Sprintf("The time is spent computing in %s.%s", calleeName(a), inside(a)), libraryAdvice(a)}
	}
	w := d.plainWords(c)
	if helper := a.Helpers.Top(); a.Helpers[helper] > a.CPU/2 {
		switch name := source.Symbol(helper).Name(); {
		case hasPrefix(name, "morestack", "newstack"):
			w = words{"Stack growth", "The goroutine outgrows its stack at this call, and the runtime copies it to a larger one.",
				"Keep goroutines for many tasks, since each new one grows its stack again; or recurse less, with smaller frames."}
		case hasPrefix(name, "assertE2I", "typeAssert", "interfaceSwitch", "getitab"):
			w = words{"Type assertions", "An assertion to an interface type looks the type's methods up at run time.", "Assert to concrete types, or assert once and keep the result."}
		case hasPrefix(name, "gopanic", "deferproc", "deferreturn"):
			w = words{"Defers and panics", "The runtime has to keep a list of deferred calls, as for a defer in a loop, or to unwind the stack for a panic.",
				"Move the loop's body to a function of its own, and return errors where failure is common."}
		case oneOf(name, "memmove", "duffcopy", "typedmemmove"):
			w = words{"Copying", "The time is spent copying memory.", "Copy less: pass or keep a pointer, index instead of shifting elements, or move many at once."}
		case strings.HasPrefix(name, "memclr"):
			w = words{"Zeroing", "The time is spent zeroing memory.", "Clear only the part that was used, or use a smaller buffer."}
		case oneOf(name, "memeqbody", "memequal", "cmpbody", "cmpstring"):
			w = words{"Comparing", "The time is spent comparing strings or bytes.", "If this is a search, use a map or keep the items sorted."}
		}
	}
	return w
}

// libraryAdvice says what a caller can do about a costly library function.
func libraryAdvice(a *attribute.Account) string {
	name := calleeName(a)
	var advice string
	switch {
	case a.Foreign && strings.HasPrefix(a.Function, "net/http.(*conn)."):
		advice = "This is net/http's own cost for each request, outside your handlers. Only fewer requests or smaller headers reduce it."
	case a.Foreign:
		advice = "None of your code is on this stack. Look at what starts this goroutine, and at how much work it is given."
	case attribute.IsLock(a.Callee):
		advice = "The lock is not contended, but is taken very often. Take it once for a batch of work."
	case strings.HasPrefix(name, "regexp."):
		advice = "Go's regexps take linear time but are not fast. Use the strings package for fixed text, or test for a literal before matching."
	case oneOf(name, "slices.Contains", "slices.Index", "slices.ContainsFunc", "slices.IndexFunc"):
		advice = "This searches from the start each time. For more than a few dozen items, use a map, or sort them and use slices.BinarySearch."
	case hasPrefix(name, "log.", "slog.", "zap.", "zerolog.", "logrus."):
		advice = "Log less on this path: raise the level, or log only a sample."
	case name == "math.Pow":
		advice = "For a small whole power, multiply."
	case oneOf(name, "time.Now", "time.Since"):
		advice = "Read the clock once for a batch of work."
	case a.SetUp.Of(a) >= dominantShare && strings.HasPrefix(name, "strings."):
		advice = "A Replacer builds its tables on first use, so make it once and keep it."
	case a.SetUp.Of(a) >= dominantShare:
		advice = "Much of this is setting up a new compressor or decompressor. Keep one, or a sync.Pool of them, and call Reset for each stream."
	case name == "strings.Replacer.Replace":
		advice = "Skip text that needs no change, as with strings.ContainsAny, or have the Replacer's WriteString write straight to the output."
	case hasPrefix(name, "gzip.Writer.", "flate.Writer.", "zlib.Writer.", "png.Encode"):
		advice = "Choose a faster compression level, or compress less."
	case hasPrefix(name, "runtime.Caller", "runtime.Stack", "debug.Stack"):
		advice = "Walking the stack is slow. Do it only when the result is shown."
	}
	return cmp.Or(advice, "Call it less often or on less data, or keep its results.")
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func oneOf(name string, names ...string) bool { return slices.Contains(names, name) }
