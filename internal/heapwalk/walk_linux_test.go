package heapwalk

import (
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/source"
)

const mebibyte = 1 << 20

// start builds testdata/holding with the toolchain that the environment names, and
// runs it. The function that it returns fails unless the program still answers.
func start(t *testing.T, ldflags string, args ...string) (pid int, ping func()) {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "holding")
	build := exec.Command("go", "build", "-o", binary, "-ldflags="+ldflags)
	build.Dir = "testdata/holding"
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	ping = func() {
		t.Helper()
		_, _ = stdin.Write([]byte{0})
		if _, err := io.ReadFull(stdout, []byte{0}); err != nil {
			t.Fatalf("the program does not answer: %v", err)
		}
	}
	ping()
	return cmd.Process.Pid, ping
}

func open(t *testing.T, pid int) *Program {
	t.Helper()
	p, err := Open(pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// walk returns a snapshot with its nodes by path.
func walk(t *testing.T, p *Program) (*holders.Snapshot, map[string]*holders.Node) {
	t.Helper()
	copied, err := p.Snapshot(math.Inf(1))
	if err != nil {
		t.Fatal(err)
	}
	defer copied.Close()
	s, err := copied.Walk(t.Context(), source.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string]*holders.Node{}
	var add func(*holders.Node, string)
	add = func(n *holders.Node, prefix string) {
		paths[prefix+n.Step] = n
		for _, child := range n.Children {
			add(child, prefix+n.Step)
		}
	}
	add(s.Heap, "")
	return s, paths
}

// checkTotal sets the walk beside the collector's own count. The program has a
// dead pointer to 8 MiB on a stack, and no holder has less than 1 MiB.
func checkTotal(t *testing.T, s *holders.Snapshot) {
	t.Helper()
	if difference := s.Heap.Bytes - s.LiveHeap; max(difference, -difference) > mebibyte/4 {
		t.Errorf("the walk reached %d bytes, and the collector %d", s.Heap.Bytes, s.LiveHeap)
	}
}

func TestPaths(t *testing.T) {
	for name, ldflags := range map[string]string{"fixed": "", "position-independent": "-buildmode=pie"} {
		t.Run(name, func(t *testing.T) {
			pid, ping := start(t, ldflags)
			s, paths := walk(t, open(t, pid))
			ping()
			checkTotal(t, s)
			for _, path := range []string{
				"main.app.audit.seen[value].data",
				"main.app.store.(*main.memoryStore).items[].data",
				"main.small[value]",
				"main.keys[key]",
				"main.bulky[value][]",
				"main.boxed.(main.item).data",
				"main.closure.(main.capture.func1).byValue",
				"main.counter.(main.capture.func2).byReference",
				"main.method.(main.(*memoryStore).size).items[].data",
				"main.queue[].data",
				"main.names[]",
				"main.tail[].data",
				"main.shared[value].(*main.item).data",
				"main.current.data",
				"main.recent[].(*main.item).data",
				"main.chain.head.data",
				"main.root.data",
				"main.interior",
				"main.opaque",
				"main.big.slots[].data",
				"main.made",
				"main.shards[].items[value]",
				"main.index.byID[value].data",
				"main.leaked.buffer",
				"main.onStack.value.data",
				"main.onStack.(unnamed).(map[int][]uint8)[value]",
				"main.onStack.(unnamed).([]main.item)[].data",
				"runtime.(timers).heap[].timer.arg.(func()).(main.fillGlobals.func1).inTimer",
				"(objects with finalizers)",
			} {
				if n := paths[path]; n == nil || n.Bytes < mebibyte || n.Bytes > mebibyte+mebibyte/16 {
					t.Errorf("%s should hold a mebibyte, and is %+v", path, n)
				}
			}
			if t.Failed() {
				for path, n := range paths {
					if own, _ := n.Own(); own > mebibyte/4 {
						t.Log(own, path)
					}
				}
				return
			}
			for _, path := range []string{"main.app.audit.seen", "main.queue", "main.names", "main.shared", "main.recent"} {
				if got := paths[path].Elements; got != 256 {
					t.Errorf("%s has %d elements, want 256", path, got)
				}
			}
			if got := paths["main.names[]"].Unused; got != mebibyte-256*8 {
				t.Errorf("the substrings leave %d bytes unused, want all but 8 of each", got)
			}
			if got := paths["main.keys[key]"].Unused; got != 0 {
				t.Errorf("whole strings leave %d bytes unused", got)
			}
			if got := paths["main.index.byID[value]"].AlsoHeldBy; got != "main.index.order[]" {
				t.Errorf("the values of byID are also held by %q, want order", got)
			}
			if got := paths["main.leaked.buffer"].Goroutines; got != 256 {
				t.Errorf("%d goroutines have a buffer, want 256", got)
			}
			if sites := paths["main.small[value]"].Allocated; len(sites) != 1 || filepath.Base(sites[0].File) != "main.go" || sites[0].Line != wholeLine {
				t.Errorf("small's value was allocated at %v, want main.go:%d", sites, wholeLine)
			}
		})
	}
}

// wholeLine is the line of the function whole in testdata/holding.
const wholeLine = 25

// A goroutine that is running has its pointers in registers, or in a frame without a map.
func TestRunningGoroutine(t *testing.T) {
	pid, ping := start(t, "", "spin")
	p := open(t, pid)
	for range 10 {
		s, _ := walk(t, p)
		checkTotal(t, s)
	}
	ping()
}

func TestRefusals(t *testing.T) {
	pid, _ := start(t, "-w")
	if _, err := Open(pid); err == nil || !strings.Contains(err.Error(), "no DWARF") {
		t.Errorf("a stripped binary gives %v", err)
	}

	pid, ping := start(t, "")
	p := open(t, pid)
	if _, err := p.Snapshot(1024); err == nil || !strings.Contains(err.Error(), "free some memory") {
		t.Errorf("too little memory gives %v", err)
	}
	p.layout.span.inlineMarkBits += 64
	if _, err := p.Snapshot(math.Inf(1)); err == nil || !strings.Contains(err.Error(), "not laid out") {
		t.Errorf("a span of another layout gives %v", err)
	}
	ping()
	p.info.Globals = nil
	if _, err := readLayout(p.info, 0); err == nil || !strings.Contains(err.Error(), "runtime.allgs") {
		t.Errorf("a runtime without its variables gives %v", err)
	}
}

func TestCheckRelease(t *testing.T) {
	for goVersion, known := range map[string]bool{
		"go1.23.12": false, "go1.24.0": true, "go1.25rc1": true, "go1.26.8 X:nogreenteagc": true, "go1.26.8-X:nodwarf5": true,
		"go1.27.3": true, "go1.28rc1": false, "devel go1.28-abcdef": false, "": false,
	} {
		if err := checkRelease(goVersion); (err == nil) != known {
			t.Errorf("%q gives %v", goVersion, err)
		}
	}
}
