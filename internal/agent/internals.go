package agent

import (
	"regexp"
	"strings"
)

// internals lists, by file of the standard library, each declaration that the
// full agent reaches by go:linkname. The linker checks no types, so whet does.
var internals = map[string][]string{
	"internal/runtime/exithook/hooks.go": {
		"type Hook struct { F func() RunOnFailure bool }",
		"func Add(h Hook) {",
	},
	"os/signal/signal.go": {
		"var handlers struct { sync.Mutex m map[chan<- os.Signal]*handler ref [numSig]int64",
		"watchSignalLoopOnce sync.Once watchSignalLoop func()",
		"func process(sig os.Signal) {",
	},
	"os/signal/signal_unix.go": {"func signal_recv() uint32", "numSig = 65"},
	"runtime/cgo.go":           {"var iscgo bool"},
	"runtime/cpuprof.go": {
		"type cpuProfile struct { lock mutex on bool log *profBuf",
		"var cpuprof cpuProfile",
		"cpuprof.on = true cpuprof.log = newProfBuf(1, profBufWordCount, profBufTagCount)",
	},
	"runtime/mprof.go": {"func mProf_NextCycle() {", "func mProf_PostSweep() {", "(mProfCycle.read() + 2)"},
	"runtime/proc.go":  {"func setcpuprofilerate(hz int32) {"},
	"runtime/profbuf.go": {
		"type profBuf struct { r, w profAtomic overflow atomic.Uint64 overflowTime atomic.Uint64 eof atomic.Uint32 " +
			"hdrsize uintptr data []uint64 tags []unsafe.Pointer",
		"func newProfBuf(hdrsize, bufwords, tags int) *profBuf {",
		"profBufBlocking profBufReadMode = iota profBufNonBlocking",
		"func (b *profBuf) read(mode profBufReadMode) (data []uint64, tags []unsafe.Pointer, eof bool) {",
	},
	"runtime/runtime2.go": {"type mutex struct { lockRankStruct key uintptr }"},
	"runtime/sigqueue.go": {"func sigsend(s uint32) bool {"},
	"runtime/trace.go":    {"func traceAdvance(stopTrace bool) {"},
	"runtime/time.go":     {"func timeSleepUntil() int64 {", "const maxWhen = 1<<63 - 1"},
}

// HasInternals reports whether a standard library declares all that the full
// agent relies on. read returns one of its files by slash-separated name.
func HasInternals(read func(name string) ([]byte, error)) bool {
	comment := regexp.MustCompile(`//.*`)
	for name, declarations := range internals {
		text, err := read(name)
		if err != nil {
			return false
		}
		code := strings.Join(strings.Fields(string(comment.ReplaceAll(text, nil))), " ")
		for _, declaration := range declarations {
			if !strings.Contains(code, declaration) {
				return false
			}
		}
	}
	return true
}
