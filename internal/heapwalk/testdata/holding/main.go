// Holding keeps memory alive in each way that whet should be able to name, and
// then waits for its input to end. Each way holds about one mebibyte.
package main

import (
	"container/list"
	"os"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const mebibyte, count = 1 << 20, 256

// part returns a 256th of a mebibyte.
//
//go:noinline
func part() []byte { return make([]byte, mebibyte/count) }

//go:noinline
func whole() []byte { return make([]byte, mebibyte) }

type item struct {
	id   int
	data []byte
}

type link struct {
	prev, next *link
	data       []byte
}

type tree struct {
	left, right *tree
	data        []byte
}

func grow(n int) *tree {
	if n == 0 {
		return nil
	}
	return &tree{grow(n / 2), grow(n - n/2 - 1), part()}
}

type store interface{ size() int }

type memoryStore struct{ items []item }

func (s *memoryStore) size() int { return len(s.items) }

type audit struct{ seen map[int]*item }

type application struct {
	name  string
	audit audit
	store store
}

// huge has so many pointers that the runtime makes its mask on demand.
type huge struct {
	pad   int
	slots [4096]item
}

var (
	app      = &application{name: "laid out by the compiler"}
	small    = map[string][]byte{}
	keys     = map[string]bool{}
	bulky    = map[int][40][]byte{} // its values are too large to lie in the map
	boxed    any
	closure  func() int
	counter  func() int
	method   func() int
	queue    = make(chan *item, count)
	names    []string
	tail     []*item
	shared   sync.Map
	current  atomic.Pointer[item]
	recent   list.List
	chain    struct{ head, tail *link }
	root     *tree
	interior *int
	opaque   unsafe.Pointer
	big      *huge
	made     any
	shards   [4]struct{ items map[int][]byte }
	index    struct {
		byID  map[int]*item
		order *[]*item
	}
)

//go:noinline
func capture(byValue, byReference []byte) (func() int, func() int) {
	return func() int { return len(byValue) }, func() int {
		byReference = byReference[1:]
		return len(byReference)
	}
}

func fillGlobals() {
	app.audit.seen, index.byID, index.order = map[int]*item{}, map[int]*item{}, new([]*item)
	inStore, inMethod := &memoryStore{}, &memoryStore{}
	big = new(huge)
	dynamic := reflect.New(reflect.ArrayOf(count, reflect.TypeFor[[]byte]()))
	for i := range shards {
		shards[i].items = map[int][]byte{}
	}
	for i := range count {
		app.audit.seen[i] = &item{i, part()}
		inStore.items, inMethod.items = append(inStore.items, item{i, part()}), append(inMethod.items, item{i, part()})
		key := part()
		key[0] = byte(i)
		keys[string(key)] = true
		bulky[i] = [40][]byte{39: part()}
		queue <- &item{i, part()}
		names = append(names, string(part())[:8])
		tail = append(tail, &item{i, part()})
		shared.Store(i, &item{i, part()})
		recent.PushBack(&item{i, part()})
		next := &link{prev: chain.tail, data: part()}
		if chain.tail == nil {
			chain.head = next
		} else {
			chain.tail.next = next
		}
		chain.tail = next
		big.slots[i*16].data = part()
		dynamic.Elem().Index(i).SetBytes(part())
		shards[i%len(shards)].items[i] = part()
		index.byID[i] = &item{i, part()}
		*index.order = append(*index.order, index.byID[i])
	}
	app.store, method, made, tail, root = inStore, inMethod.size, dynamic.Interface(), tail[count-1:], grow(count)
	small["only"], boxed = whole(), item{1, whole()}
	closure, counter = capture(whole(), whole())
	current.Store(&item{1, whole()})
	interior, opaque = &(&item{1, whole()}).id, unsafe.Pointer(&item{1, whole()})

	inTimer := whole()
	time.AfterFunc(time.Hour, func() { inTimer[0]++ })
	cycle := &link{data: whole()}
	cycle.next = &link{prev: cycle}
	runtime.SetFinalizer(cycle, func(*link) {})
}

var (
	started sync.WaitGroup
	never   = make(chan int)
)

//go:noinline
func wait() {
	started.Done()
	<-never
}

func leaked() {
	buffer := part()
	wait()
	runtime.KeepAlive(buffer)
}

// dropped has a pointer in its frame that it will never use again.
func dropped() {
	garbage := make([]byte, 8*mebibyte)
	runtime.Gosched()
	runtime.KeepAlive(garbage)
	wait()
}

// onStack has a struct and a map that do not escape.
func onStack() {
	var value item
	state := &memoryStore{}
	cache := map[int][]byte{}
	value.data = whole()
	for i := range count {
		state.items, cache[i] = append(state.items, item{i, part()}), part()
	}
	wait()
	println(use(&value, state), len(cache[0]))
}

//go:noinline
func use(value *item, s *memoryStore) int { return len(value.data) + len(s.items) }

func deferring() {
	inDefer := whole()
	defer func() { println(len(inDefer)) }()
	wait()
}

var turns atomic.Int64

// spinning is running whenever it is not preempted.
func spinning() {
	work := &item{1, whole()}
	started.Done()
	for {
		if work.data[0]++; turns.Add(1)%64 == 0 {
			time.Now()
		}
	}
}

func main() {
	// Some systems let only its ancestors read a process, unless it allows all.
	const setTracer, anyone = 0x59616d61, ^uintptr(0)
	syscall.RawSyscall(syscall.SYS_PRCTL, setTracer, anyone, 0)
	runtime.MemProfileRate = 16 << 10 // a mebibyte is then sure to be sampled
	fillGlobals()
	goroutines := []func(){dropped, onStack, deferring}
	if len(os.Args) > 1 {
		goroutines = append(goroutines, spinning)
	}
	for range count {
		goroutines = append(goroutines, leaked)
	}
	started.Add(len(goroutines))
	for _, f := range goroutines {
		go f()
	}
	started.Wait()
	runtime.MemProfile(nil, false) // without a call, the linker switches sampling off
	runtime.GC()
	runtime.GC()
	// It answers each byte, to show that it is running.
	for b := []byte{0}; ; os.Stdout.Write(b) {
		if n, _ := os.Stdin.Read(b); n == 0 {
			return
		}
	}
}
