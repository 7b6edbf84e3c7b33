package cost

import (
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/unit"
)

func (d *diagnoser) sliceGrowthWords(a *attribute.Account) words {
	const growth = " outgrows %s again and again, and each time allocates a larger array and copies the old one."
	c, callee := d.codeAt(a.Place), calleeName(a)
	if hasPrefix(callee, "strings.Builder.", "bytes.Buffer.") {
		buffer := c.operand(callee)
		if a.Via != "" {
			buffer = "" // the line knows it only as a writer
		}
		return words{"Slice growth", fmt.Sprintf(callee+growth, "its buffer"),
			adviseOn("grow-buffer", buffer, "the buffer", "Where %s is made, call Grow with the expected size. A bytes.Buffer can also be kept and Reset, once nothing refers to its old Bytes.")}
	}
	if a.Callee == "" {
		callee = "append"
	}
	slice := cmp.Or(c.operand(callee), c.assigned())
	w := words{title: "Slice growth", reason: fmt.Sprintf(callee+growth, cmp.Or(slice, "the slice"))}
	const fewItems = 128 // bytes: the first steps of growth, and no more
	switch l, inLoop := c.innermost(); {
	case c.appendsToNothing():
		w.reason = "append makes a new array on every call, since it starts from an empty slice."
		w.advice = advise("append-to-kept", "Append to a slice that the caller passes in or that you keep, or copy only where the result is changed or kept.")
	case inLoop && l.count != "" && len(c.loops) == 1 && !strings.Contains(slice, "["):
		w.advice = adviseOn("preallocate", slice, "the slice", "Make %s with capacity for the %s passes of the loop. If there are none it is then empty and not nil, which JSON shows.", l.count)
	case a.RawObjects > 0 && a.RawBytes/a.RawObjects <= fewItems:
		w.advice = adviseOn("small-capacity", slice, "the slice", "The arrays are small, %[2]s on average, so this is many short slices, each growing from nothing. "+
			"Start %[1]s with room for the usual few items, or in a small array that is a field beside it; a copy of that struct would then share the array.", unit.Bytes(int(a.RawBytes/a.RawObjects)))
	default:
		w.advice = adviseOn("preallocate", slice, "the slice", "Make %s with the capacity that it will need, or keep it between uses and reslice it to [:0], once nothing refers to the old contents.")
	}
	return w
}

func (d *diagnoser) escapeWords(a *attribute.Account) words {
	c := d.codeAt(a.Place)
	w := words{"Heap allocation", "A value made here outlives the call or is stored in an interface, so it is allocated on the heap each time.",
		adviseOn("reuse", c.allocated(), "it", "Make %s once and reuse it, if nothing keeps the old one, or hold values and not pointers. \"whet explain\" on the package shows why it escapes.")}
	escape, explained := d.Escape(a.Place, a.Hosts.Top())
	if explained {
		w.reason, w.advice = sentence(escape), escapeAdvice(escape, c, strings.HasPrefix(a.Deciders.Top(), "runtime.convT"))
	}
	// A constructor, whose caller keeps what it makes.
	if (!explained || escape.Within != "" && escape.Route != optlog.ByReturn) && strings.HasPrefix(d.Text(a.Place), "return &") {
		w.advice = slabAdvice(c)
	}
	if isBlock(a, c) && oneOf(w.advice.remedy, "slab", "return-value") {
		w.advice = blockAdvice(a, c)
	}
	return w
}

func slabAdvice(c code) advice {
	kind := cmp.Or(c.literalType(), "T")
	return advise("slab", "If each %s must live on, allocate a []%[1]s of a few dozen, and hand out the address of the next element. One that stays in use then keeps the whole slice alive. "+
		"If they are short-lived, reuse one.", kind)
}

// isBlock reports whether a line's allocations are already too large, or too
// well shared, to gain from being cut out of a larger one.
func isBlock(a *attribute.Account, c code) bool {
	const large = 1 << 10 // bytes, from which zeroing and collecting cost far more than the call
	return c.isSlab() || ratio(a.RawBytes, a.RawObjects) >= large
}

func blockAdvice(a *attribute.Account, c code) advice {
	size := ""
	if a.RawObjects > 0 {
		size = " of about " + unit.Bytes(int(a.RawBytes/a.RawObjects))
	}
	return adviseOn("fewer-bytes", c.allocated(), "This", "%s is already allocated in blocks%s, so the cost is in the bytes and not the calls. "+
		"Make each item smaller, size the block to what is used, or keep it for the next use once nothing points into it.", size)
}

// sentence returns the compiler's decision as a sentence. Most start with a
// piece of the user's code, whose case must stay.
func sentence(e optlog.Decision) string {
	if rest, ok := strings.CutPrefix(e.Detail, "in the inlined "); ok {
		// Its line numbers are of the file that the code was inlined into.
		function, rest, _ := strings.Cut(rest, ", ")
		if hasClosure(function) {
			function = "this code" // the compiler's name for it appears nowhere in the source
		}
		return fmt.Sprintf("Where %s is inlined, at %s:%d, %s.", function, path.Base(e.File), e.Line, rest)
	}
	return e.Detail + "."
}

func escapeAdvice(e optlog.Decision, c code, boxed bool) advice {
	variable := c.allocated()
	if e.Variable {
		variable = e.Subject
	}
	switch {
	case strings.HasPrefix(e.Callee, "fmt."):
		return adviseOn("avoid-fmt", variable, "the value", "Arguments to fmt always escape. Format %s with strconv on this path, or pass fmt a copy on the rare path that needs it.")
	case boxed:
		return advise("concrete-type", "Putting a value in an interface copies it to the heap. Use the concrete type or a type parameter.")
	case strings.HasPrefix(e.Subject, "func literal"), e.Route == optlog.ByClosure, e.Route == optlog.ByGoOrDefer:
		return advise("hoist-closure", "A closure that outlives the call is allocated, with the variables that it shares. Make it once outside the loop, or pass the values as arguments.")
	}
	switch e.Route {
	case optlog.ByInterfaceMethod, optlog.ByFunctionValue:
		return adviseOn("reuse", variable, "it", "The compiler cannot see what such a call does with it. Call the concrete type, or make %s once, as a field or outside the loop; "+
			"the callee must then not keep it, nor two goroutines share it.")
	case optlog.ByReturn:
		return adviseOn("return-value", cmp.Or(variable, c.literalType()), "the value", "Return %s itself and not a pointer to it, or let the caller pass in the space. Callers then have a copy, and not a shared one.").
			then("If they must keep a pointer, hand out the elements of a slice that is allocated for a few dozen.")
	case optlog.ByStore, optlog.BySend, optlog.ByOuterVariable:
		return slabAdvice(c).then("Storing the value itself, or its index, needs no allocation at all.")
	}
	return adviseOn("reuse", variable, "it", "Make %s once, outside the loop, and reuse it, if nothing keeps the old one.")
}

func (d *diagnoser) allocationWords(a *attribute.Account) words {
	if a.Callee != "" {
		return d.libraryAllocationWords(a)
	}
	c := d.codeAt(a.Place)
	w := words{title: "Allocation", reason: "Each pass allocates and zeroes new memory, which the collector must later free."}
	escape, explained := d.Escape(a.Place, a.Hosts.Top())
	live := max(a.LiveAtPeak, a.LiveAtEnd)
	switch stays := live > 0 && live >= 0.9*a.RawBytes; {
	case c.isSlab():
		w.advice = blockAdvice(a, c)
	case stays:
		w.reason = "This memory is allocated and zeroed, and nearly all of it stays in use, so there is none to reuse."
		w.advice = adviseOn("fewer-bytes", c.allocated(), "it", "Make %s no larger than is needed, or make each item smaller.")
		return w
	case strings.Contains(d.Text(a.Place), "map["):
		w.advice = adviseOn("reuse-map", c.allocated(), "the map", "Make %s only when it is first written to, since a nil map can be read; or keep one and clear it between uses. A set of a few items is cheaper as a slice.")
	case strings.HasSuffix(c.allocated(), "]") && isBlock(a, c):
		w.advice = adviseOn("fewer-bytes", c.allocated(), "it", "Each one is kept in %s, so there is none to reuse. Make it no larger than is needed; "+
			`and if the heap keeps growing, "--profile holders" shows what holds it.`)
	case explained && escape.Route == optlog.ByReturn && !isBlock(a, c):
		w.advice = adviseOn("append-result", c.allocated(), "it", "%s is returned, so only a caller can reuse it: let callers pass in the space, as append does. "+
			"If each one must live on, cut them from one larger allocation.")
	default:
		w.advice = adviseOn("reuse", c.allocated(), "it", "Allocate %s once and reuse it: keep it outside the loop or in a struct, or across goroutines in a sync.Pool of pointers. "+
			"It then holds the last use's data, and nothing may keep it.")
		if explained && escape.Route == optlog.ByStore && !isBlock(a, c) {
			w.advice = w.advice.then("If each one must live on, cut them from one larger allocation.")
		}
	}
	if explained {
		w.reason += " " + sentence(escape)
	}
	return w
}

func (d *diagnoser) libraryAllocationWords(a *attribute.Account) words {
	name := calleeName(a)
	w := words{"Allocation", fmt.Sprintf("%s allocates memory, which the collector must later free.%s", name, inside(a)), d.allocationAdvice(a)}
	if splits(name) {
		w.reason = name + " allocates a slice of all the pieces on every call."
	}
	if w.advice.remedy == "" {
		w.advice = d.callLess(a).then("It may also have a form that writes into memory that you reuse.")
	}
	return w
}

func splits(name string) bool {
	return hasPrefix(name, "strings.Fields", "strings.Split", "bytes.Fields", "bytes.Split") && !strings.Contains(name, "Seq")
}

// allocationAdvice returns the remedy for a library call that allocates, or none.
func (d *diagnoser) allocationAdvice(a *attribute.Account) advice {
	name := calleeName(a)
	pkg, function, _ := strings.Cut(name, ".")
	operand := d.codeAt(a.Place).operand(name)
	switch {
	case splits(name):
		return adviseOn("split-seq", operand, "the text", "If the pieces of %s are only gone through, range over %s.%sSeq (Go 1.24), which allocates nothing, or use %[2]s.Cut for the first.", pkg, strings.TrimSuffix(function, "N"))
	case oneOf(pkg, "strings", "bytes") && oneOf(function, "ToLower", "ToUpper"):
		return adviseOn("fold-once", operand, "each string", "Convert %s once and keep it. For a comparison, EqualFold allocates nothing, though it differs on a few Unicode letters.")
	case pkg == "strconv" && hasPrefix(function, "Itoa", "Format", "Quote"):
		return advise("append-format", "Use strconv's Append functions on a buffer that you keep.")
	case oneOf(name, "io.ReadAll", "os.ReadFile", "ioutil.ReadAll", "ioutil.ReadFile"):
		return adviseOn("stream", operand, "the data", "Process %s as it is read, or read it into a bytes.Buffer that you keep and Reset.")
	case oneOf(name, "bufio.Scanner.Text", "bufio.Reader.ReadString", "bufio.Reader.ReadBytes"):
		return advise("borrow-line", "Scanner.Bytes and Reader.ReadSlice return the line without copying it. The next read overwrites it, so copy what you keep.")
	case hasPrefix(function, "NewReader", "NewWriter"):
		return advise("reset", "Keep one and call its Reset method for each stream.")
	case a.SetUp.Of(a) >= dominantShare, hasPrefix(name, "strings.Replacer.", "regexp."):
		return d.libraryAdvice(a)
	}
	return advice{}
}

func (d *diagnoser) retainedWords(c *cause) words {
	variable := d.codeAt(c.at).assigned()
	w := words{title: "Retained memory",
		reason: fmt.Sprintf("Memory allocated here stays reachable: %s was in use", unit.Bytes(c.LiveAtPeak)),
		advice: adviseOn("release", variable, "it", "Find what holds %s, with \"whet run --profile holders\". Bound or expire a cache, drop references when done, and copy a small part out of a large slice or string instead of keeping the whole.")}
	switch {
	case d.Summary == nil:
		w.reason += " as of the last collection before the profile was taken."
	case c.LiveAtEnd >= c.LiveAtPeak/2:
		w.reason += fmt.Sprintf(" when the heap was largest, and %s at the end.", unit.Bytes(c.LiveAtEnd))
	default:
		left := "only " + unit.Bytes(c.LiveAtEnd)
		if c.LiveAtEnd == 0 {
			left = "none"
		}
		w.reason += fmt.Sprintf(" when the heap was largest, though %s at the end.", left)
		w.advice = adviseOn("stream", variable, "it", "If not all of %s is needed at once, process it as it is made and keep only the result. Otherwise make each item smaller.")
	}
	return w
}

func (d *diagnoser) concatWords(a *attribute.Account) words {
	if strings.Contains(d.Text(a.Place), "+=") || ratio(a.RawBytes, a.RawObjects) > 512 {
		return words{"String concatenation", "Each concatenation copies the whole string so far, so building it takes quadratic time.",
			adviseOn("builder", d.codeAt(a.Place).assigned(), "the string", "Make %s a strings.Builder, write the pieces to it, and call String once at the end. A Builder must not be copied.")}
	}
	return words{"String concatenation", "Each concatenation copies its parts into a new string.",
		advise("append-parts", "Append the parts to a []byte that you keep, or write them out one by one. For a map key, use a struct of the parts.")}
}

func (d *diagnoser) conversionWords(a *attribute.Account) words {
	converted := d.codeAt(a.Place).converted()
	if strings.Contains(a.Deciders.Top(), "rune") || strings.Contains(a.Deciders.Top(), "intstring") {
		return words{"Conversion", "Converting between a string and runes decodes or encodes the text into a new copy.",
			adviseOn("decode-in-place", converted, "the string", "Range over %s or use unicode/utf8 on it directly, or convert once outside the loop. Indexes are then of bytes, and not of runes.")}
	}
	if _, returned := onLine(d.codeAt(a.Place), func(r *ast.ReturnStmt) bool {
		return len(r.Results) > 0 && (strings.HasPrefix(text(r.Results[0]), "string(") || strings.HasPrefix(text(r.Results[0]), "[]byte("))
	}); returned {
		return words{"Conversion", "Converting between string and []byte copies the data, and a result needs memory of its own.",
			adviseOn("append-result", converted, "the data", "Give the callers that only write %s out a form of this function that appends to their buffer. They must not keep what they appended once they reuse it.")}
	}
	return words{"Conversion", "Converting between string and []byte copies the data.",
		adviseOn("one-type", converted, "the data", "Leave %s as it is: the bytes and strings packages have the same functions, and most writers have WriteString. Bytes that are not copied must not change while in use.")}
}
