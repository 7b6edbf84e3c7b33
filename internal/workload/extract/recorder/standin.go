//go:build go1.24

package recorder

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	mutexType   = reflect.TypeFor[sync.Mutex]()
	rwMutexType = reflect.TypeFor[sync.RWMutex]()
	poolType    = reflect.TypeFor[sync.Pool]()
	fileType    = reflect.TypeFor[*os.File]()
)

// isLock reports whether a type's state is who is waiting, which in a replay is nobody.
func isLock(t reflect.Type) bool {
	return t == mutexType || t == rwMutexType || t == reflect.TypeFor[sync.WaitGroup]()
}

// bound reports whether a type means something only in the process that made it.
// A copy of a descriptor or a process's id would be that of some other thing.
func bound(t reflect.Type) bool {
	switch t.PkgPath() {
	case "runtime", "testing", "reflect", "internal/abi", "internal/poll":
		return t.Kind() == reflect.Struct && t.Name() != "StructField"
	case "sync":
		return t.Name() == "Map" || t.Name() == "Cond"
	case "os":
		return t.Name() == "Process" || t.Name() == "Root" || t.Name() == "file"
	case "net":
		return strings.HasSuffix(t.Name(), "Conn") && t.Kind() == reflect.Struct || t.Name() == "netFD"
	case "time":
		return t.Name() == "Timer" || t.Name() == "Ticker"
	}
	return false
}

func expression(text string) Value { return Value{Kind: Expression, Text: text} }

func lost(t reflect.Type, standIn Value) Value {
	standIn.Lost = t.String()
	return standIn
}

// standIn returns what to record for a value whose memory is not to be followed.
func (n *names) standIn(v reflect.Value) (standIn Value, ok bool) {
	t := v.Type()
	switch t.Kind() {
	case reflect.String, reflect.Array:
		return Value{}, false
	case reflect.Struct:
		if bound(t) && !v.IsZero() {
			return lost(t, Value{}), true
		}
		return Value{}, isLock(t) || bound(t)
	}
	if v.IsNil() {
		return Value{}, true
	}
	// A program's standard input is a file with data, and its output is best discarded.
	if t == fileType {
		return n.standInForFile(v)
	}
	if name := n.variable(v); name != "" {
		return expression(name), true
	}
	switch t.Kind() {
	case reflect.Func:
		return n.standInForFunc(v), true
	case reflect.Interface:
		return n.standInForInterface(v)
	case reflect.Pointer:
		// A compiled expression has caches and unexported types.
		if t == reflect.TypeFor[*regexp.Regexp]() {
			return expression(qualified("regexp", "MustCompile(") + strconv.QuoteToASCII(v.Interface().(*regexp.Regexp).String()) + ")"), true
		}
		if !bound(t.Elem()) {
			return Value{}, false
		}
	case reflect.Slice, reflect.Map:
		return Value{}, false
	}
	return lost(t, Value{}), true // a channel, an unsafe.Pointer, or a pointer to what is bound
}

// standInForFunc replaces a closure, whose variables cannot be seen, by a function that does nothing.
func (n *names) standInForFunc(v reflect.Value) Value {
	if name := n.function(v); name != "" {
		return expression(name)
	}
	signature := n.signature(v.Type(), "_ ")
	if strings.Contains(signature, unnameable) {
		return lost(v.Type(), Value{})
	}
	return lost(v.Type(), expression(signature+" { return }"))
}

func (n *names) standInForInterface(v reflect.Value) (standIn Value, ok bool) {
	t, held := v.Type(), v.Elem().Type()
	if described, ok := v.Interface().(reflect.Type); ok && n.spell(described) != "" {
		return expression(qualified("reflect", "TypeFor[") + n.spell(described) + "]()"), true
	}
	// All the output so far would be copied for every burst, and cannot be read through this interface.
	if buffer, ok := v.Interface().(*bytes.Buffer); ok && t == reflect.TypeFor[io.Writer]() && buffer != nil && buffer.Len() >= largeText {
		return lost(held, expression(qualified("io", "Discard"))), true
	}
	if n.spell(held) != "" && (held.Kind() != reflect.Pointer || !bound(held.Elem())) {
		return Value{}, false
	}
	switch {
	case t == reflect.TypeFor[context.Context]():
		background := expression(qualified("context", "Background()"))
		if ctx := v.Interface(); ctx == context.Background() || ctx == context.TODO() {
			return background, true
		}
		return lost(held, background), true
	case held == reflect.TypeOf(errors.ErrUnsupported):
		return expression(qualified("errors", "New(") + strconv.QuoteToASCII(v.Interface().(error).Error()) + ")"), true
	case t == reflect.TypeFor[error]():
		return lost(held, expression(qualified("errors", `New("not recorded")`))), true
	case t == reflect.TypeFor[io.Writer]():
		return lost(held, expression(qualified("io", "Discard"))), true
	case t.PkgPath() == "net/http" && t.Name() == "ResponseWriter":
		// With no Body, it discards what is written.
		return lost(held, expression("&"+qualified("net/http/httptest", "ResponseRecorder{}"))), true
	}
	return lost(held, Value{}), true
}

// A fileRole is what a program does with an open file.
type fileRole int

const (
	input  fileRole = iota + 1 // it reads it, and a copy will do
	output                     // it writes it, and the null device will do
	stream                     // a pipe or a device, or too large to copy
)

// maxFile is the size of the largest input that is copied.
const maxFile = 256 << 20

func (n *names) standInForFile(v reflect.Value) (standIn Value, ok bool) {
	k := keyOf(v)
	if n.files[k] == 0 {
		n.files[k] = roleOf(v.Interface().(*os.File))
	}
	if n.files[k] == stream {
		return lost(fileType, expression(NullDevice)), true
	}
	return expression(NullDevice), n.files[k] == output
}

func roleOf(f *os.File) fileRole {
	info, err := f.Stat()
	if f == os.Stdout || f == os.Stderr {
		return output
	} else if err != nil || !info.Mode().IsRegular() {
		return stream
	}
	// An empty write changes nothing, and fails on a file that was opened for reading.
	if _, err := f.Write(nil); err == nil {
		if offset, _ := f.Seek(0, io.SeekCurrent); offset >= info.Size() {
			return output
		}
	}
	if _, err := f.ReadAt(make([]byte, 1), 0); err != nil && !errors.Is(err, io.EOF) {
		return output
	} else if info.Size() > maxFile {
		return stream
	}
	return input
}
