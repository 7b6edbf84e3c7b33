package attribute

import (
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
)

// A signature is what one function outside the user's code says about a stack.
type signature struct {
	kind      finding.Kind // empty if it says nothing
	primitive bool         // part of the language: the compiler inserts calls to it
	malloc    bool         // the allocator
	runtime   bool         // a function of the runtime itself
	copies    bool         // it only copies memory
	growsMap  bool
	bulk      bool     // it moves data in large pieces
	setUp     bool     // it builds tables that later calls could reuse
	transfer  Transfer // the system call beneath it moves data
	stream    stream
	service   service
}

// allocates reports whether the compiler calls the function to make a value.
func (s signature) allocates() bool {
	return slices.Contains([]finding.Kind{finding.HeapEscape, finding.Allocation, finding.SliceGrowth, finding.StringConcat, finding.Conversion}, s.kind)
}

// A stream is a reader or a writer that does work of its own.
type stream int

const (
	compressing stream = 1 + iota
	hashing
	growing // a buffer in memory
)

// A Transfer is the direction in which a system call moves data.
type Transfer int

// The directions. Zero is for a call that moves none.
const (
	Reading Transfer = 1 + iota
	Writing
)

// A service is work that the runtime does for the whole program, mostly in
// goroutines of its own, whose stacks do not show which code caused it.
type service int

const (
	collecting service = 1 + iota
	scheduling
)

func signatureOf(function string) signature {
	symbol := source.Symbol(function)
	pkg, name := symbol.Package(), symbol.Name()
	if symbol.Runtime() || pkg == "" || pkg == "internal/bytealg" || strings.HasPrefix(function, "type:") {
		s := runtimeSignature(pkg, name)
		s.runtime = symbol.Runtime()
		return s
	}
	return signature{kind: LibraryKind(pkg, name), bulk: isBulk(pkg, name), setUp: isSetUp(pkg, name),
		stream: streamOf(pkg, name), transfer: transferOf(pkg, name)}
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func oneOf(name string, names ...string) bool { return slices.Contains(names, name) }

func runtimeSignature(pkg, name string) signature {
	s := signature{primitive: true, malloc: strings.HasPrefix(name, "mallocgc")}
	switch {
	case pkg == "internal/runtime/maps":
		s.kind = finding.MapAccess
		s.growsMap = hasPrefix(name, "table.rehash", "table.grow", "table.split", "Map.growTo")
	case hasPrefix(name, "hashGrow", "growWork", "evacuate"): // before Go 1.24
		s.kind, s.growsMap = finding.MapAccess, true
	case hasPrefix(name, "mapaccess", "mapassign", "mapdelete", "mapiter", "mapIter", "mapclear"):
		s.kind = finding.MapAccess
	case hasPrefix(name, "growslice"):
		s.kind = finding.SliceGrowth
	case hasPrefix(name, "makeslice", "makemap", "makechan", "newarray", "moveSlice", "MakeNoZero"):
		s.kind = finding.Allocation
	case hasPrefix(name, "newobject", "convT", "mallocgc"):
		s.kind = finding.HeapEscape
	case hasPrefix(name, "concatstring", "concatbyte"):
		s.kind = finding.StringConcat
	case oneOf(name, "slicebytetostring", "stringtoslicebyte", "stringtoslicerune", "slicerunetostring", "intstring", "gostring", "gostringn", "gobytes"):
		s.kind = finding.Conversion
	case hasPrefix(name, "chansend", "chanrecv", "selectgo", "selectnb", "closechan"):
		s.kind = finding.ChannelWait
	case oneOf(name, "memmove", "duffcopy", "typedmemmove", "wbMove"):
		s.copies = true
	case oneOf(name, "newproc"):
		s.kind = finding.TinyGoroutines
	case oneOf(name, "cgocall", "asmcgocall"):
		s.kind = finding.Cgo
	case oneOf(name, "GC"):
		s.kind, s.primitive = finding.GCPressure, false
	case hasPrefix(name, "gcBgMarkWorker", "bgsweep", "bgscavenge", "gcAssistAlloc", "gcDrain", "gcStart", "gcWriteBarrier", "wbBufFlush", "_GC"):
		s.service = collecting
	case oneOf(name, "schedule", "findRunnable", "park_m", "goexit0", "mcall"):
		s.service = scheduling
	case pkg == "runtime" && name != "" && name[0] >= 'A' && name[0] <= 'Z':
		s.primitive = false // runtime.Callers and the like are a library
	}
	return s
}

// LibraryKind returns the kind of work that a library function stands for, or "".
func LibraryKind(pkg, name string) finding.Kind {
	switch pkg {
	case "fmt":
		return finding.Formatting
	case "regexp":
		if oneOf(name, "compile", "Compile", "MustCompile", "CompilePOSIX", "MustCompilePOSIX") {
			return finding.RegexpCompile
		}
	case "sort":
		if !hasPrefix(name, "Search", "Find") {
			return finding.Sorting
		}
	case "slices":
		if strings.HasPrefix(name, "Sort") {
			return finding.Sorting
		}
	case "reflect", "text/template", "html/template", "encoding/gob":
		return finding.Reflection
	case "encoding/json", "encoding/xml":
		if hasPrefix(name, "Marshal", "Unmarshal", "Encoder.Encode", "Decoder.Decode") {
			return finding.Reflection
		}
	case "sync", "internal/sync":
		if strings.HasSuffix(name, "ockSlow") || hasPrefix(name, "runtime_SemacquireRWMutex") {
			return finding.LockContention
		}
	case "syscall", "golang.org/x/sys/unix":
		if hasPrefix(name, "Syscall", "RawSyscall", "syscall", "rawSyscall", "rawVforkSyscall") {
			return finding.Syscall
		}
	}
	return ""
}

func transferOf(pkg, name string) Transfer {
	switch {
	case pkg != "internal/poll" && pkg != "syscall":
	case oneOf(name, "FD.Read", "FD.Pread", "Read", "Pread"):
		return Reading
	case oneOf(name, "FD.Write", "FD.Pwrite", "Write", "Pwrite"):
		return Writing
	}
	return 0
}

// isBulk reports whether a function already buffers, or reads all there is.
func isBulk(pkg, name string) bool {
	switch pkg {
	case "bufio":
		return name != "Writer.Flush" // which the user may call for every line
	case "io":
		return oneOf(name, "ReadAll", "Copy", "CopyBuffer")
	case "os":
		return oneOf(name, "ReadFile", "WriteFile")
	case "bytes":
		return oneOf(name, "Buffer.ReadFrom")
	}
	return pkg == "net/http"
}

func streamOf(pkg, name string) stream {
	receiver, method, _ := strings.Cut(name, ".")
	switch {
	case !hasPrefix(method, "Read", "Write"):
	case strings.HasPrefix(pkg, "compress/"):
		return compressing
	case hasPrefix(pkg, "crypto/", "hash/"):
		return hashing
	case oneOf(pkg+"."+receiver, "bytes.Buffer", "strings.Builder") && (method == "ReadFrom" || method != "WriteTo" && strings.HasPrefix(method, "Write")):
		return growing
	}
	return 0
}

func isSetUp(pkg, name string) bool {
	return pkg == "strings" && oneOf(name, "NewReplacer", "Replacer.buildOnce") ||
		strings.HasPrefix(pkg, "compress/") && hasPrefix(name, "NewWriter", "NewReader")
}

// IsLock reports whether a function takes or releases a lock.
func IsLock(function string) bool {
	return hasPrefix(function, "sync.(*Mutex).", "sync.(*RWMutex).", "sync.(*rlocker).", "internal/sync.(*Mutex).")
}
