//go:build go1.24

// Package recorder is linked into the user's program by whet extract. In a first
// run it counts and times the calls of one function, and in a second it records
// the arguments of a sample of them.
//
// An object is memory that values refer to: a pointer's target, a slice's
// elements, a map or an open file. A snapshot holds the objects that a call's
// arguments lead to. Calls share an object in the recording only if replaying
// the earlier call leaves it as the later one found it.
//
// It uses only the standard library. The build constraint on each file gives it
// Go 1.24's language inside a module with an older go line.
package recorder

// A Config is what the generated file tells the recorder about the function's package.
type Config struct {
	Dir string // for the files below

	Marker     any             // a value of a type that the package declares
	Declared   map[string]bool // the package's types and functions
	Importable map[string]bool // the paths that its tests may import
	Variables  []Variable

	// Appends is set if the function returns a slice, which may be an argument grown in place.
	Appends bool
}

// A Variable is declared at the top of the function's package, or of one that it imports.
type Variable struct {
	Package, Name string // Package is "" for the function's own
	Pointer       any
	Used, Written bool // by the function, or by what it calls
}

// Names in [Config.Dir]. Each process has files of its own.
const (
	PlanFile      = "plan" // a Plan in JSON; without it, calls are only counted
	TallyPrefix   = "tally-"
	RecordsPrefix = "records-" // Records, in gob
	TextSuffix    = ".text"    // after the name of such a file: its long strings and byte slices
)

// A Tally is what a process counted, in binary.
type Tally struct {
	Calls       int64 // without those that the function made of itself
	Nanoseconds int64 // in all of them
}

// A Plan divides the calls into strata of equal length, and has one burst of
// consecutive calls recorded at a random place in each.
type Plan struct {
	Calls, Stratum, Burst int64 // all in calls
	Chosen                bool  // the user asked for so many, and will put up with more test data
}

// A Record is the start of a call or its end.
type Record struct {
	Call  int64 // its number in the process
	Ended bool

	// At the start:
	Types   []string      // of the receiver and parameters
	Args    []Value       // the receiver first
	Globals []Value       // references to package variables, each with its name as Field
	Objects map[int]Value // those that no earlier record has

	// At the end:
	Changed []int // the objects that the call changed
	// Thinning is set to n once the recorder can afford only every nth stratum.
	Thinning int64

	Failure Failure // if set, the call cannot be replayed
}

// A Failure is why a call cannot be replayed.
type Failure string

// The failures.
const (
	TooLarge   Failure = "too-large"  // its arguments lead to more than MaxValues
	Unreadable Failure = "unreadable" // they lead outside Go's memory, or were changing
	Panicked   Failure = "panicked"
)

// A Value is a Go value. Types and expressions are Go source in which a name
// from another package follows that package's path in the marks below.
type Value struct {
	Kind  Kind
	Type  string // "" for a scalar, and if the function's package cannot name the type
	Field string // the value's name, in a struct
	Text  string
	Elems []Value

	Private bool // some fields of a Struct are another package's unexported ones

	Object int      // of a Reference
	Path   []string // of a Reference: the fields and indices that lead into the object

	Low, High int // the part of the text file that stands for an empty Text
	Len, Cap  int // of an object that is a slice; Len is also the offset in a File
	Zeros     int // the elements at the end of such a slice that are zero, and are left out

	// Lost names the type of a value that could not be recorded. This one stands in for it.
	Lost string
}

// The marks around an import path.
const (
	PathStart = "«"
	PathEnd   = "»"
)

// A Kind says how to read the fields of a [Value].
type Kind uint8

// The kinds of value.
const (
	Nil        Kind = iota
	Scalar          // Text is a number or a boolean, as fmt prints it
	String          // Text
	Bytes           // Text
	Numbers         // Text holds the elements of an array or slice, with commas between
	List            // Elems are the elements of an array or slice
	Map             // Elems are keys and values, alternately
	Struct          // Elems are the fields that are not zero; Text is an expression for it all, if there is one
	Pointer         // an object that is a pointer's target: Elems[0]
	File            // an object that is an open file, of which Text names a copy
	Reference       // to Object
	Dynamic         // an interface that holds Elems[0], of Type
	Expression      // Text
)

// NullDevice is the expression for a file that discards what is written to it.
const NullDevice = PathStart + PathEnd + "null"
