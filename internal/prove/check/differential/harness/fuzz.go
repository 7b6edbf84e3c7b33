//go:build go1.24

package harness

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Limits of fuzzing.
const (
	fuzzTimeout = 300 * time.Millisecond
	maxSuspects = 50
	maxFuzzText = 1 << 16
)

// textSeparator parts the strings of a fuzzed input. Unlike a length before
// each, it stays right when the fuzzer inserts or deletes bytes.
const textSeparator = "\xfe\x1f"

func isFuzzWorker() bool { return mode == ModeFuzz && slices.Contains(os.Args, "-test.fuzzworker") }

// A Fuzzer connects Go's coverage-guided fuzzing, which mutates only bytes and
// numbers, to inputs of any shape. Whet supplies templates. The fuzzer picks one,
// and replaces the strings and numbers in it.
//
// A mismatch does not fail the fuzz test. It may be chance, which whet can tell.
type Fuzzer struct {
	pkg       *Package
	templates []Request
	tally     Tally
	tallyFile *os.File
	current   Suspect

	toPeer   *gob.Encoder
	fromPeer *gob.Decoder
}

// NewFuzzer gives each template to add, which is [testing.F.Add].
func NewFuzzer(pkg *Package, add func(...any)) *Fuzzer {
	f := &Fuzzer{pkg: pkg, tally: Tally{Entered: map[int]int{}}}
	data := must(os.ReadFile(filepath.Join(os.Getenv(EnvDir), TemplatesFile)))
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&f.templates); err != nil {
		panic(err)
	}
	for i, template := range f.templates {
		texts, numbers := leaves(template.Input)
		add(uint16(i), texts, numbers)
	}
	if isFuzzWorker() {
		f.tallyFile = must(os.CreateTemp(os.Getenv(EnvDir), TallyPrefix))
		f.startPeer()
		confine()
		watch(f.giveUp)
	}
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *Fuzzer) startPeer() {
	peer := exec.Command(os.Getenv(EnvPeer), "-test.run=^"+ServeTest+"$")
	peer.Env = append(os.Environ(), EnvMode+"="+ModeServe)
	in, out := must(peer.StdinPipe()), bufio.NewReader(must(peer.StdoutPipe()))
	if err := peer.Start(); err != nil {
		panic(err)
	}
	for !strings.HasSuffix(must(out.ReadString('\n')), Greeting) {
	}
	f.toPeer, f.fromPeer = gob.NewEncoder(in), gob.NewDecoder(out)
}

// The names of the generated test functions.
const (
	ServeTest = "TestWhetServe"
	FuzzTest  = "FuzzWhet"
)

// Try runs one fuzzed input on both versions.
func (f *Fuzzer) Try(template uint16, texts, numbers []byte) {
	if len(texts) > maxFuzzText {
		return
	}
	request := f.templates[int(template)%len(f.templates)]
	request.Input, request.Timeout = withLeaves(request.Input, texts, numbers), fuzzTimeout
	f.current = Suspect{int(template) % len(f.templates), request.Input}
	sendErr := f.toPeer.Encode(request)
	ours := answer(f.pkg, request)
	var theirs Reply
	if sendErr != nil || f.fromPeer.Decode(&theirs) != nil || theirs.Capped {
		f.giveUp()
		os.Exit(0)
	}
	for _, hook := range ours.Entered {
		f.tally.Entered[hook]++
	}
	if ours.Digest == theirs.Digest || len(f.tally.Suspects) == maxSuspects {
		return
	}
	// An outcome that changes at once on a second run says nothing.
	if answer(f.pkg, request).Digest == ours.Digest {
		f.tally.Suspects = append(f.tally.Suspects, f.current)
		f.Save()
	}
}

// giveUp saves the input that one version did not survive.
func (f *Fuzzer) giveUp() {
	f.tally.Suspects = append(f.tally.Suspects, f.current)
	f.Save()
}

// Save writes what a worker has found so far.
func (f *Fuzzer) Save() {
	var data bytes.Buffer
	if f.tallyFile != nil && gob.NewEncoder(&data).Encode(f.tally) == nil {
		_, _ = f.tallyFile.WriteAt(data.Bytes(), 0) // whet counts what it can read
	}
}

// Clone returns a copy that shares no memory with the input.
func (in Input) Clone() Input {
	out := slices.Clone(in)
	for i := range out {
		out[i].Args = cloneValues(out[i].Args)
	}
	return out
}

// Clone returns a copy that shares no elements with v.
func (v Value) Clone() Value {
	v.Elems = cloneValues(v.Elems)
	return v
}

func cloneValues(values []Value) []Value {
	out := slices.Clone(values)
	for i := range out {
		out[i] = out[i].Clone()
	}
	return out
}

// Walk calls visit for every value of the input, each before its elements.
func (in Input) Walk(visit func(*Value)) {
	var walk func([]Value)
	walk = func(values []Value) {
		for i := range values {
			visit(&values[i])
			walk(values[i].Elems)
		}
	}
	for _, call := range in {
		walk(call.Args)
	}
}

// leaves returns the strings and the numbers of an input.
func leaves(in Input) (texts, numbers []byte) {
	texts, numbers = []byte{}, []byte{}
	in.Walk(func(v *Value) {
		switch v.Kind {
		case Text, Reader:
			texts = append(append(texts, v.Text...), textSeparator...)
		case Integer, Float:
			numbers = binary.LittleEndian.AppendUint64(numbers, v.Bits)
		}
	})
	return bytes.TrimSuffix(texts, []byte(textSeparator)), numbers
}

// withLeaves undoes leaves, as far as the fuzzer's strings and numbers go.
func withLeaves(in Input, texts, numbers []byte) Input {
	in = in.Clone()
	remaining := strings.Split(string(texts), textSeparator)
	in.Walk(func(v *Value) {
		switch {
		case (v.Kind == Text || v.Kind == Reader) && len(remaining) > 0:
			v.Text, remaining = remaining[0], remaining[1:]
		case (v.Kind == Integer || v.Kind == Float) && len(numbers) >= 8:
			v.Bits, numbers = binary.LittleEndian.Uint64(numbers), numbers[8:]
			if v.Limit > 0 && Magnitude(v.Bits) > v.Limit {
				v.Bits %= v.Limit + 1
			}
		}
	})
	return in
}

// Magnitude returns the absolute value of an Integer's bits, read as signed.
func Magnitude(bits uint64) uint64 { return min(bits, -bits) }
