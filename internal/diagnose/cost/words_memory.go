package cost

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/unit"
)

func (d *diagnoser) sliceGrowthWords(a *attribute.Account) words {
	w := words{"Slice growth", "append outgrows the slice again and again, and each time allocates a larger array and copies the old one.",
		"Make the slice with the capacity that it will need, or keep it between uses and reslice it to [:0]."}
	slice := d.appendedTo(a.Place)
	switch name := calleeName(a); {
	case hasPrefix(name, "strings.Builder.", "bytes.Buffer."):
		w.reason = fmt.Sprintf("%s outgrows its buffer again and again, and each time allocates a larger one and copies the old.", name)
		w.advice = "Call Grow first with the expected size. A bytes.Buffer can also be kept and Reset."
	case a.Callee != "":
		w.reason = name + strings.TrimPrefix(w.reason, "append")
	case strings.HasSuffix(slice, "(nil)"), strings.HasSuffix(slice, "{}"):
		w.reason = "append makes a new array on every call, since it starts from an empty slice."
		w.advice = "Append to a slice that the caller passes in or that you keep, or copy only where the result is changed or kept."
	case slice != "":
		w.advice = fmt.Sprintf("Make %s with the capacity that it will need, or, if nothing keeps its elements, keep it between uses and reslice it to [:0].", slice)
	}
	return w
}

// appendedTo returns the first argument of the call of append on a line, or "".
func (d *diagnoser) appendedTo(at attribute.Place) string {
	outline := d.outline(at.File)
	fn := outline.DeclarationAt(at.Line)
	if fn == nil {
		return ""
	}
	for n := range ast.Preorder(fn) {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && outline.Position(call.Pos()).Line == at.Line && types.ExprString(call.Fun) == "append" {
			return types.ExprString(call.Args[0])
		}
	}
	return ""
}

// allocatesBlocks reports whether a line's objects are so large that cutting them
// from a larger one would save little. Often they are such blocks already.
func allocatesBlocks(a *attribute.Account) bool {
	const block = 1 << 10
	return ratio(a.RawBytes, a.RawObjects) >= block
}

const blockAdvice = "These are large blocks already, so the cost is in the bytes: make each no larger than will be used, make its items smaller, or reuse it once nothing points into it."

func (d *diagnoser) escapeWords(a *attribute.Account) words {
	w := words{"Heap allocation", "A value made here outlives the call or is stored in an interface, so it is allocated on the heap each time.",
		"Make it once and reuse it, or hold values and not pointers. \"whet explain\" on the package shows why it escapes."}
	escape, ok := d.Escape(a.Place, a.Hosts.Top())
	if !ok {
		return w
	}
	w.reason = sentence(escape)
	w.advice = escapeAdvice(escape, strings.HasPrefix(a.Deciders.Top(), "runtime.convT"))
	if escape.Within != "" && escape.Route != optlog.ByReturn && strings.HasPrefix(d.Text(a.Place), "return ") {
		w.advice = keptAdvice // a constructor, whose caller keeps what it makes
	}
	if allocatesBlocks(a) && (w.advice == keptAdvice || escape.Route == optlog.ByStore || escape.Route == optlog.BySend || escape.Route == optlog.ByOuterVariable) {
		w.advice = blockAdvice
	}
	return w
}

const keptAdvice = "If each one must live on, take them from one slice allocated for many. If not, reuse one, or keep them in a sync.Pool."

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

func escapeAdvice(e optlog.Decision, boxed bool) string {
	switch {
	case strings.HasPrefix(e.Callee, "fmt."):
		return "Arguments to fmt always escape. Use strconv on this path, or pass fmt a copy on the rare path that needs it."
	case boxed:
		return "Putting a value in an interface copies it to the heap. Use the concrete type or a type parameter."
	case strings.HasPrefix(e.Subject, "func literal"), e.Route == optlog.ByClosure, e.Route == optlog.ByGoOrDefer:
		return "A closure that outlives the call is allocated, with the variables that it shares. Make it once outside the loop, or pass the values as arguments."
	}
	switch e.Route {
	case optlog.ByInterfaceMethod, optlog.ByFunctionValue:
		return "The compiler cannot see what such a call does with it. Make it once and reuse it, as a field or outside the loop, or call the concrete type."
	case optlog.ByReturn:
		return "Return the value and not a pointer to it, or let the caller pass in the space."
	case optlog.ByStore, optlog.BySend:
		return "Store or send values and not pointers, or take the objects from one slice allocated for many."
	case optlog.ByOuterVariable:
		return "Keep a copy of the value, or its index, in place of its address. If each object must live on, take them from one slice allocated for many."
	case optlog.BySize:
		return "Allocate it once and reuse it."
	}
	return "Make it once, outside the loop, and reuse it."
}

func (d *diagnoser) allocationWords(a *attribute.Account) words {
	if a.Callee != "" {
		return libraryAllocationWords(a)
	}
	if live := max(a.LiveAtPeak, a.LiveAtEnd); live > 0 && live >= 0.9*a.RawBytes {
		w := words{"Allocation", "This memory is allocated and zeroed, and nearly all of it stays in use, so there is none to reuse.",
			"Ask for no more than is needed, or make each item smaller."}
		if !allocatesBlocks(a) {
			w.advice += " Many small ones are cheaper cut from one larger allocation."
		}
		return w
	}
	w := words{"Allocation", "Each pass allocates and zeroes new memory, which the collector must later free.",
		"Allocate it once and reuse it: keep it outside the loop or in a struct, or across goroutines in a sync.Pool of pointers."}
	if strings.Contains(d.Text(a.Place), "map[") {
		w.advice = "Keep one map and clear it between uses, or make it only when it is first needed. A set of a few items is cheaper as a slice."
	}
	if escape, ok := d.Escape(a.Place, a.Hosts.Top()); ok {
		w.reason += " " + sentence(escape)
		switch kept := escape.Route == optlog.ByStore || escape.Route == optlog.ByReturn; {
		case !kept, strings.Contains(d.Text(a.Place), "map["):
		case allocatesBlocks(a):
			w.advice += " If each one must live on, make it no larger than will be used."
		default:
			w.advice += " If each one must live on, cut them from one larger allocation."
		}
	}
	return w
}

func libraryAllocationWords(a *attribute.Account) words {
	name := calleeName(a)
	reason := fmt.Sprintf("%s allocates memory, which the collector must later free.%s", name, inside(a))
	if splits(name) {
		reason = name + " allocates a slice of all the pieces on every call."
	}
	return words{"Allocation", reason,
		cmp.Or(allocationAdvice(a), "Call it less often, keep its result, or use a form that writes into memory that you reuse.")}
}

func splits(name string) bool {
	return hasPrefix(name, "strings.Fields", "strings.Split", "bytes.Fields", "bytes.Split") && !strings.Contains(name, "Seq")
}

// allocationAdvice returns the remedy for a library call that allocates, or "".
func allocationAdvice(a *attribute.Account) string {
	name := calleeName(a)
	pkg, function, _ := strings.Cut(name, ".")
	switch {
	case splits(name):
		return fmt.Sprintf("If the slice is not kept, range over %s.%sSeq (Go 1.24), which allocates nothing, or use %[1]s.Cut for the first piece.", pkg, strings.TrimSuffix(function, "N"))
	case oneOf(pkg, "strings", "bytes") && oneOf(function, "ToLower", "ToUpper"):
		return "Convert each string once and keep it. For a comparison, EqualFold allocates nothing, though it differs on a few Unicode letters."
	case pkg == "strconv" && hasPrefix(function, "Itoa", "Format", "Quote"):
		return "Use strconv's Append functions on a buffer that you keep."
	case oneOf(name, "io.ReadAll", "os.ReadFile", "ioutil.ReadAll", "ioutil.ReadFile"):
		return "Process the data as it is read, or read into a bytes.Buffer that you keep and Reset."
	case oneOf(name, "bufio.Scanner.Text", "bufio.Reader.ReadString", "bufio.Reader.ReadBytes"):
		return "Scanner.Bytes and Reader.ReadSlice return the line without copying it; copy only what you keep."
	case hasPrefix(function, "NewReader", "NewWriter"):
		return "Keep one and call its Reset method for each stream."
	case a.SetUp.Of(a) >= dominantShare, hasPrefix(name, "strings.Replacer.", "regexp."):
		return libraryAdvice(a)
	}
	return ""
}

func (d *diagnoser) retainedWords(c *cause) words {
	w := words{title: "Retained memory",
		reason: fmt.Sprintf("Memory allocated here stays reachable: %s was in use", unit.Bytes(c.LiveAtPeak)),
		advice: "Find what holds it, with \"whet run --profile holders\". Bound or expire a cache, drop references when done, and copy a small part out of a large slice or string instead of keeping the whole."}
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
		w.advice = "If it is not all needed at once, process it as it is made and keep only the result. Otherwise make each item smaller."
	}
	return w
}

func (d *diagnoser) concatWords(a *attribute.Account) words {
	if strings.Contains(d.Text(a.Place), "+=") || ratio(a.RawBytes, a.RawObjects) > 512 {
		return words{"String concatenation", "Each concatenation copies the whole string so far, so building it takes quadratic time.",
			"Write the pieces to a strings.Builder, and call String once at the end."}
	}
	return words{"String concatenation", "Each concatenation copies its parts into a new string.",
		"Append the parts to a []byte that you keep, or write them out one by one. For a map key, use a struct of the parts."}
}

func conversionWords(a *attribute.Account) words {
	if strings.Contains(a.Deciders.Top(), "rune") || strings.Contains(a.Deciders.Top(), "intstring") {
		return words{"Conversion", "Converting between a string and runes decodes or encodes the text into a new copy.",
			"Range over the string or use unicode/utf8 on it directly, or convert once outside the loop."}
	}
	return words{"Conversion", "Converting between string and []byte copies the data.",
		"Stay with one type: the bytes and strings packages have the same functions, and most writers have WriteString."}
}
