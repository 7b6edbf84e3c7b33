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

// words are what is said of a cause.
type words struct {
	title, reason string
	advice        advice
}

func (d *diagnoser) words(c *cause) words {
	if a := c.lead(); a.Foreign && a.File == "" && source.Symbol(a.Function).Package() == "" {
		return words{"Native code", "This code is not Go, and no frame pointers lead from it to a line of yours: it is called through cgo, or is another program's.",
			advise("profile-c", "To see which lines call it, build it with -fno-omit-frame-pointer, or give \"whet run\" the main package. For the inside of it, use perf.")}
	}
	w := d.kindWords(c)
	if a := c.lead(); a.Via != "" && !c.summed {
		w.reason += fmt.Sprintf(" This line reaches it through %s.", short(a.Via))
	}
	if a := c.lead(); a.StartUp.Of(a) > 0.9 && c.kind != finding.RetainedMemory {
		if c.kind == finding.RegexpCompile || a.Callee != "" {
			w.reason = fmt.Sprintf("The time is in %s.", calleeName(a))
		}
		w.reason += " This runs while packages are initialised, so every start of the program pays for it."
		w.advice = advise("lazy-init", "Put it off until it is first needed, as with sync.OnceValue, or generate the result ahead of time.")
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
		w = d.mapAccessWords(a)
	case finding.MapGrowth:
		w = d.mapGrowthWords(c)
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
		w = d.conversionWords(a)
	case finding.Formatting:
		w = d.formattingWords(a)
	case finding.RegexpCompile:
		w = words{"Regexp compilation", fmt.Sprintf("%s compiles the pattern again on every call.", calleeName(a)),
			advise("hoist-regexp", "Compile it once, into a package-level variable with regexp.MustCompile; a bad pattern then panics at start-up. If the patterns vary, cache the compiled ones, with a bound.")}
	case finding.Reflection:
		w = reflectionWords(a)
	case finding.Sorting:
		w = d.sortingWords(a)
	case finding.Cgo:
		w = d.cgoWords(a)
	case finding.GCPressure:
		w = words{"Forced garbage collection", fmt.Sprintf("%s runs a whole collection on each call, and waits for it.", calleeName(a)),
			advise("remove-call", "Remove the call and let the runtime pace collections. To bound memory, set GOMEMLIMIT.")}
	case finding.LockContention:
		w = d.lockWords(c)
	case finding.ChannelWait:
		w = channelWords(c)
	case finding.TinyGoroutines:
		w = words{"Goroutine starts", "Starting and scheduling goroutines here costs much beside the work that they do.",
			advise("larger-tasks", "Give each goroutine more work: divide the input into about GOMAXPROCS pieces, or call directly below some size.")}
	default:
		return d.computeWords(c)
	}
	if beyondReach(a, c.kind) {
		w.reason = fmt.Sprintf("Much of the time in %s goes to %s.%s", calleeName(a), lowerFirst(w.title), inside(a))
		w.advice = d.libraryAdvice(a)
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
	stream := d.codeAt(a.Place).operand(calleeName(a))
	w.advice = adviseOn("buffer-reads", stream, "the "+what, "Wrap %s in a bufio.Reader where the %s is %s. It reads ahead, so every later read must go through it, and a Seek needs a Reset.", what, opened)
	if direction == attribute.Writing {
		verb, w.title = "write", "Unbuffered writes"
		w.advice = adviseOn("buffer-writes", stream, "the "+what, "Wrap %s in a bufio.Writer where the %s is %s. Call Flush before it is closed or a reply is awaited, and check Flush's error: a failed write shows only there.", what, opened)
	}
	switch name := calleeName(a); {
	case strings.HasSuffix(name, ".Flush"):
		w.title, w.advice = "Frequent flushes", advise("flush-less", "Flush once at the end, or when a reader is waiting, and not after every write. Check its error. A crash then loses what was not flushed.")
	case strings.HasPrefix(name, "fmt.Print"):
		w.advice = advise("buffer-writes", "os.Stdout has no buffer. Print through bufio.NewWriter(os.Stdout) with fmt.Fprint. Call Flush on every way out, since os.Exit and log.Fatal skip a deferred one, and check its error.")
	case strings.HasPrefix(name, "fmt.Scan"):
		w.advice = advise("buffer-reads", "os.Stdin has no buffer. Read through bufio.NewReader(os.Stdin) with fmt.Fscan, or use a bufio.Scanner.")
	case hasPrefix(name, "log.", "slog."):
		w.advice = advise("log-less", "Log less on this path, or give the logger a bufio.Writer and flush it before the program ends. A crash then loses the last lines.")
	case strings.HasSuffix(name, "At"):
		w.advice = advise("larger-blocks", "Move a larger block in each call, and work on it in memory.")
	}
	w.reason = fmt.Sprintf("Each call to %s makes a %s system call on a %s.", calleeName(a), verb, what)
	if calls, bytes := d.transfers(direction); calls >= 1000 {
		w.reason += fmt.Sprintf(" The program made %s %ss, of %s on average.", unit.Count(calls), verb, unit.Bytes(math.Round(bytes/calls)))
	}
	return w
}

func syscallWords(a *attribute.Account) words {
	w := words{"System calls", fmt.Sprintf("%s spends its time in the kernel.", calleeName(a)),
		advise("fewer-syscalls", "Make fewer calls: keep the result or the open file, or do more in each call.")}
	switch {
	case a.Foreign:
		w.reason = fmt.Sprintf("A goroutine that a library started spends its time in the kernel, through %s.", calleeName(a))
		w.advice = advise("fewer-requests", "None of your code is on this stack. Fewer and larger requests, over connections that stay open, make fewer calls.")
	case a.Transfers.Top() != 0 && !hasPrefix(calleeName(a), "os.ReadFile", "os.WriteFile"):
		w.reason = fmt.Sprintf("%s spends its time in the kernel, moving data. It is already buffered, or moves large pieces.", calleeName(a))
		w.advice = advise("move-less", "Move less data, or move it once. A larger buffer saves calls but not copying.")
	}
	return w
}

func (d *diagnoser) cgoWords(a *attribute.Account) words {
	const short, long = 300, 3000 // nanoseconds: a crossing is much of the one, and little of the other
	w := words{"Calls to C", fmt.Sprintf("The time is in %s and in crossing into C, which costs tens of nanoseconds a call. A Go profile cannot see inside C.", calleeName(a)),
		advise("batch-or-profile-c", "If the calls are many and small, pass a batch in one call, or write the function in Go. If they are few, profile the C code with perf.")}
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
		w.advice = advise("profile-c", "Ask less of the C code, or profile it with perf.")
	case calls > 0 && inC/calls < short:
		w.reason += fmt.Sprintf(" The program made %s calls to C, of %s on average.", unit.Count(calls), unit.Nanoseconds(inC/calls))
		w.advice = advise("batch-c", "Pass a batch in one call, or write the function in Go.")
	}
	return w
}

func (d *diagnoser) formattingWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Formatting", fmt.Sprintf("%s interprets its format and inspects each argument at run time, on every call.", name),
		advise("strconv", "Use strconv and concatenation, or strconv's Append functions on a buffer that you keep. Unlike fmt, they do not call a value's String or Error method.")}
	switch {
	case strings.Contains(strings.ToLower(name), "scan"):
		w.advice = advise("parse-directly", "Split the text with strings.Cut or a bufio.Scanner, and parse the pieces with strconv.")
	case name == "fmt.Errorf":
		w.advice = advise("static-error", "On a path this common, return an error made once, or a typed error that formats itself only when printed.")
	case strings.HasPrefix(name, "log."):
		w.advice = advise("log-less", "Log less on this path.")
	case strings.HasPrefix(name, "fmt.Fprint"):
		w.advice = adviseOn("write-pieces", d.codeAt(a.Place).operand(name), "the writer", "Write the pieces to %s directly, with WriteString and strconv's Append functions. Unless it is buffered, gather them first, since each write is then a system call.")
	}
	return w
}

func reflectionWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Reflection", fmt.Sprintf("%s examines types at run time, on every call.", name),
		advise("avoid-reflection", "Use a type switch, generics or direct field access. If reflection must stay, look fields and methods up once for each type, and keep their indexes.")}
	switch {
	case name == "reflect.DeepEqual":
		w.advice = advise("typed-equal", "Compare with ==, slices.Equal, maps.Equal or an Equal method. These do not follow pointers, and take a nil slice to equal an empty one.")
	case hasPrefix(name, "json.", "xml.", "gob."):
		w.reason = fmt.Sprintf("%s works through the text and the value by reflection, on every call.%s", name, inside(a))
		w.advice = advise("typed-codec", "Encode or decode less often, and use a struct with only the fields that you need, not a map or any. For a hot type, write or generate its codec.")
	case strings.HasPrefix(name, "template.") && strings.Contains(name, "Parse"):
		w.title, w.reason, w.advice = "Template parsing", name+" parses the template again on every call.", advise("parse-once", "Parse it once and keep it.")
	case strings.HasPrefix(name, "template."):
		w.advice = advise("cache-output", "Cache what it renders, or write the hottest part in Go.")
	case strings.HasPrefix(name, "binary."):
		w.advice = advise("byte-order", "Use the byte order's own methods, such as binary.LittleEndian.Uint32 and AppendUint32, field by field.")
	}
	return w
}

func (d *diagnoser) sortingWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Sorting", fmt.Sprintf("The time is in %s and the comparisons that it makes.", name),
		adviseOn("sort-less", d.codeAt(a.Place).operand(name), "it", "Sort %s once and not on every use; for the least or the first few, use slices.Min or a heap. Work out costly keys before sorting.")}
	if oneOf(name, "sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable") {
		w.reason = fmt.Sprintf("%s makes an indirect call for every comparison and every swap.", name)
		w.advice.remedy = "sort-func"
		w.advice.text = "slices.Sort and slices.SortFunc swap directly, and are usually faster; equal items may end in another order. " + w.advice.text
	}
	return w
}

func (d *diagnoser) lockWords(c *cause) words {
	code := d.codeAt(d.lockLine(c.at))
	w := words{"Lock contention", "Goroutines compete for this lock, so they spin or sleep in turn, and more cores make it slower.",
		adviseOn("share-less", cmp.Or(code.operand("sync.Mutex.Lock"), code.operand("sync.RWMutex.RLock")), "the lock", "Let each goroutine work on its own copy and combine them at the end, split %s by key, or hold it for less. For one number, use sync/atomic.")}
	if wait := max(c.Blocked, c.Delayed); wait > 0 {
		w.reason += fmt.Sprintf(" Between them they waited %s.", unit.Nanoseconds(wait))
	}
	return w
}

func channelWords(c *cause) words {
	const handOff = 50_000 // nanoseconds; a wait this short is for the switch itself
	w := words{"Channel operations", "Each value takes the channel's lock, and often puts one goroutine to sleep and wakes another.",
		advise("batch-sends", "Send batches and not single items, or give the channel a buffer if it has none. If one goroutine could do both sides, call a function instead.")}
	switch {
	case c.Blocks > 0 && c.Blocked/c.Blocks > handOff:
		w.title = "Waiting on a channel"
		w.reason = fmt.Sprintf("Goroutines waited here %s times, for %s on average, because the other end was not ready.", unit.Count(c.Blocks), unit.Nanoseconds(c.Blocked/c.Blocks))
		w.advice = advise("faster-other-end", "The other end sets the pace: make it faster, or run more of it. A buffer helps only if it works in bursts.")
	case c.Goroutines > 0 && c.Time() == 0:
		w.title, w.reason = "Waiting on a channel", "These goroutines were all blocked on a channel here at one moment."
		w.advice = advise("let-end", "If they are not idle workers, see that each can end: close the channel, or select on a context as well.")
	}
	return w
}

// libraryAdvice says what a caller can do about a costly library function.
func (d *diagnoser) libraryAdvice(a *attribute.Account) advice {
	name := calleeName(a)
	switch {
	case a.Foreign && strings.HasPrefix(a.Function, "net/http.(*conn)."):
		return advise("fewer-requests", "This is net/http's own cost for each request, outside your handlers. Only fewer requests or smaller headers reduce it.")
	case a.Foreign:
		return advise("less-work", "None of your code is on this stack. Look at what starts this goroutine, and at how much work it is given.")
	case attribute.IsLock(a.Callee):
		return advise("batch-locks", "The lock is not contended, but is taken very often. Take it once for a batch of work.")
	case strings.HasPrefix(name, "regexp."):
		return advise("avoid-regexp", "Go's regexps take linear time but are not fast. Use the strings package for fixed text, or test for a literal before matching.")
	case oneOf(name, "slices.Contains", "slices.Index", "slices.ContainsFunc", "slices.IndexFunc"):
		return adviseOn("index-by-key", d.codeAt(a.Place).operand(name), "the slice", "This searches %s from its start each time. For more than a few dozen items, keep a map beside it, in step with it, or sort it and use slices.BinarySearch.")
	case hasPrefix(name, "log.", "slog.", "zap.", "zerolog.", "logrus."):
		return advise("log-less", "Log less on this path: raise the level, or log only a sample.")
	case isBufferedWrite(name):
		return d.fewerWrites(a)
	case name == "math.Pow":
		return advise("multiply", "For a small whole power, multiply.")
	case oneOf(name, "time.Now", "time.Since"):
		return advise("read-clock-once", "Read the clock once for a batch of work.")
	case a.SetUp.Of(a) >= dominantShare && strings.HasPrefix(name, "strings."):
		return advise("keep-replacer", "A Replacer builds its tables on first use, so make it once and keep it.")
	case a.SetUp.Of(a) >= dominantShare:
		return advise("reset", "Much of this is setting up a new compressor or decompressor. Keep one, or a sync.Pool of them, and call Reset for each stream.")
	case name == "strings.Replacer.Replace":
		return advise("skip-unchanged", "Skip text that needs no change, as with strings.ContainsAny, or have the Replacer's WriteString write straight to the output.")
	case hasPrefix(name, "gzip.Writer.", "flate.Writer.", "zlib.Writer.", "png.Encode"):
		return advise("faster-compression", "Choose a faster compression level, or compress less.")
	case hasPrefix(name, "runtime.Caller", "runtime.Stack", "debug.Stack"):
		return advise("walk-stack-less", "Walking the stack is slow. Do it only when the result is shown.")
	}
	return d.callLess(a)
}

// callLess is for a library function of which nothing particular is known.
func (d *diagnoser) callLess(a *attribute.Account) advice {
	name, c := calleeName(a), d.codeAt(a.Place)
	if hoist, ok := c.hoisting(name); ok {
		return hoist
	}
	less := advise("call-less", "Call %s less often, or on less data.", name)
	// A timer, a write or a pool's Put cannot be cached.
	if hasPrefix(name, "strings.", "strconv.", "math.", "path.", "filepath.", "url.", "time.Parse", "time.LoadLocation", "sha256.Sum", "md5.Sum") && strings.Count(name, ".") == 1 {
		less = less.then("If its inputs recur, keep its results, with a bound on how many.")
	}
	if l, ok := c.innermost(); ok {
		return less.then("It is called in each pass of %s.", c.describe(l))
	}
	return less
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func oneOf(name string, names ...string) bool { return slices.Contains(names, name) }
