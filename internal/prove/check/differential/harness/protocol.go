//go:build go1.24

// Package harness is linked into each version of the user's package. It makes
// the calls that whet sends it and reports what a caller could see of them, and
// it records the calls that tests and workloads make.
//
// It uses only the standard library. The build constraint on each file gives it
// Go 1.24's language inside a module with an older go line.
package harness

import (
	"fmt"
	"time"
)

// An Input is a sequence of calls. Later calls can use the results of earlier
// ones, which is how receivers come from their constructors.
type Input []Call

// A Call is one call of a registered function. A method's receiver is its first
// argument.
type Call struct {
	ID   int // unique within the input, and kept when other calls are removed
	Func string
	Args []Value
	// Reuse has the caller overwrite its slices and maps once the call returns,
	// which shows whether the callee kept them.
	Reuse bool
	// Alias, unless it is zero, passes one slice or map as two arguments: that at
	// the first index stands at the second too.
	Alias [2]int
}

// Aliased reports whether an argument is an earlier one, passed again.
func (c Call) Aliased(i int) bool { return i > 0 && c.Alias[1] == i }

// A Value describes an argument without reference to its type's layout, so that
// two versions of a package can each build their own.
type Value struct {
	Kind   Kind
	Bits   uint64
	Text   string
	Elems  []Value
	Fields []string // of a Struct: the names of Elems

	Limit uint64 // of an Integer: the largest magnitude that fuzzing may try, or 0
	Index int    // of a Result: which of the call's results
}

// A Kind says how to read the fields of a [Value].
type Kind uint8

// The kinds of value.
const (
	Zero     Kind = iota // the type's zero value
	Integer              // Bits; also a bool
	Float                // Bits are those of a float64
	Text                 // Text is a string or a byte slice, with Bits of spare capacity
	List                 // Elems are a slice with Bits of spare capacity, or an array
	Map                  // Elems are keys and values, alternately
	Struct               // Elems, by Fields
	Pointer              // to Elems[0]
	Dynamic              // an interface that holds Elems[0], of the registered type Text
	Result               // of the earlier call whose ID is Bits
	Reader               // of Text, in the manner Bits
	Writer               // in the manner Bits; Elems[0] is how many bytes a failing one accepts
	Context              // cancelled if Bits is 1
	Error                // with the message Text
	Callback             // a function in the manner Bits, which picks its results from Elems
	Sequence             // an iterator; each of Elems is a List of what one step yields
)

// The manners of a Reader.
const (
	ReadWhole       = iota // a *strings.Reader, with all its optional methods
	ReadPlain              // only Read
	ReadOneByte            // one byte for each Read
	ReadHalf               // half of what is asked for
	ReadDataWithEOF        // the last data and io.EOF together
	ReadThenFail           // an error in place of io.EOF
	ReadInPieces           // the [Pieces] of the text, as packets arrive
	ReadManners
)

// The manners of a Writer.
const (
	WriteBuffer   = iota // a *bytes.Buffer, with all its optional methods
	WritePlain           // only Write
	WriteThenFail        // fails once it has accepted some bytes
	WriteManners
)

// The manners of a Callback. Each gives equal results for equal arguments.
const (
	CallPick         = iota // one of Elems, a List of results, chosen by a hash of the arguments
	CallIdentity            // its first argument
	CallOrder               // orders two arguments by their text
	CallOrderWithTie        // by the length of their text, so that unequal values tie
	CallEqual               // whether two arguments have the same text

	// CallLogged is added where the calls are the function's output, as a
	// visitor's are. How often a pure predicate is called is not compared.
	CallLogged = 1 << 8
)

// A Fact is one thing that a caller can see. A fact that decides whether others
// exist, such as a length, comes before them.
type Fact struct {
	After   int    // the ID of the call after which it was seen
	Subject string // a Go expression over [ArgName] and [ResultName], or words
	Text    string
	Form    Form
	Check   string // of a Flag or a Hazard: a Go condition that shows it
	Prelude string // Go statements that Check needs before the call
}

// A Form says how a [Fact] is compared and checked.
type Form uint8

// The forms of fact.
const (
	Literal   Form = iota // Subject == Text, as Go
	Printed               // Subject prints as Text with %#v
	Described             // no Go expression gives it
	Ending                // how the call ended: Returned, or a panic or crash
	Flag                  // stated only when true
	Hazard                // a Flag that matters only when the change brings it
)

// TheCall is the subject of an Ending.
const TheCall = "the call"

// Texts of an Ending.
const (
	Returned     = "returns"
	RuntimePanic = "panics with a run-time error"
	PanicPrefix  = "panics: "
)

// NameMark starts the variables in a fact, so that whet can rename them.
const NameMark = "§"

// ArgName is the variable that holds an argument of a call.
func ArgName(call, i int) string { return fmt.Sprintf("%sa%d_%d", NameMark, call, i) }

// ResultName is the variable that holds a result of a call.
func ResultName(call, i int) string { return fmt.Sprintf("%sr%d_%d", NameMark, call, i) }

// A Request asks for one input to be run.
type Request struct {
	Input    Input
	Timeout  time.Duration
	Facts    bool // reply with the facts, and not only their digest
	Internal bool // the caller is inside the package, and sees unexported fields

	// Concurrent inputs are run at once, in place of Input. The calls of Input
	// come first, and all of them can use its results.
	Concurrent []Input
}

// A Reply is the outcome of a [Request].
type Reply struct {
	Digest  uint64
	Facts   []Fact
	Entered []int  // the hooks that ran
	Class   uint64 // a digest of the kind of outcome, such as which error
	Failed  bool   // some call panicked or returned an error
	Misused bool   // some call went through a nil pointer or wrote to a nil map
	Elapsed time.Duration
	Capped  bool // it ran out of time or memory, and the process has ended
}

// A Record is one call that a test or a workload made.
type Record struct {
	Hook     int
	Program  string  // the name of the executable
	Args     []Value // as far as they can be described
	Before   []Fact  // the arguments on entry
	After    []Fact  // the results and the arguments on return
	External bool    // the caller is a test or another package
	Opaque   bool    // an argument has state that the facts do not show
}

// A Tally is what one fuzzing worker did.
type Tally struct {
	Suspects []Suspect   // inputs on which the versions may differ
	Entered  map[int]int // by hook, the inputs that ran it
}

// A Suspect is an input that the fuzzer made from one of the templates.
type Suspect struct {
	Template int
	Input    Input
}

// The environment variables that whet sets.
const (
	EnvMode    = "WHET_HARNESS"         // one of the modes
	EnvDir     = "WHET_HARNESS_DIR"     // for the files that it reads and writes
	EnvPeer    = "WHET_HARNESS_PEER"    // the other version's binary, when fuzzing
	EnvAliases = "WHET_HARNESS_ALIASES" // paths to hide: old, new, old, new, a line each
)

// The modes.
const (
	ModeServe         = "serve"
	ModeServeRace     = "serve-race" // the race detector maps more memory than the cap allows
	ModeFuzz          = "fuzz"
	ModeRecord        = "record"
	ModeRecordFailing = "record-failing" // writes to files fail during each recorded call
)

// Greeting is the line after which a server's standard output is the protocol.
const Greeting = "whet harness ready\n"

// Names in the directory [EnvDir].
const (
	TemplatesFile = "templates"
	TallyPrefix   = "tally-"
	RecordPrefix  = "records-" // then the time at which the process first recorded
)
