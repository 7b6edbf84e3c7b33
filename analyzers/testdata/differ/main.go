// Differ calls each function before and after its rewrite, on the same seeded
// inputs, and fails if anything that a caller could see differs.
//
// A function of type func(in, out string) is a program that reads one file and
// writes another. It runs in a process of its own, since it may exit.
package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
)

type pair struct {
	name          string
	before, after any
}

func (p pair) side(name string) any {
	return map[string]any{"before": p.before, "after": p.after}[name]
}

func main() {
	if len(os.Args) == 5 {
		i, _ := strconv.Atoi(os.Args[1])
		pairs[i].side(os.Args[2]).(func(in, out string))(os.Args[3], os.Args[4])
		return
	}
	status := 0
	for i, p := range pairs {
		trials, run := 400, func(side string, seed int) string { return call(p.side(side), seed) }
		if _, ok := p.before.(func(in, out string)); ok && strings.HasPrefix(p.name, "buffer") {
			trials, run = 6, func(side string, seed int) string { return program(i, side, seed) }
		}
		for seed := range trials {
			if before, after := run("before", seed), run("after", seed); before != after {
				fmt.Printf("%s, seed %d:\nbefore %.600s\nafter  %.600s\n", p.name, seed, before, after)
				status = 1
				break
			}
		}
	}
	os.Exit(status)
}

// call describes a call: its results or that it panicked, and its arguments afterwards.
func call(fn any, seed int) (outcome string) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	var args []reflect.Value
	for i := range reflect.TypeOf(fn).NumIn() {
		args = append(args, reflect.New(reflect.TypeOf(fn).In(i)).Elem())
		fill(args[i], rng)
	}
	defer func() {
		outcome = fmt.Sprintf("panic=%t results=%s args=%s", recover() != nil, outcome, show(args))
	}()
	return show(reflect.ValueOf(fn).Call(args))
}

// show tells nil from empty, as %#v does.
func show(values []reflect.Value) string {
	var b strings.Builder
	for _, v := range values {
		fmt.Fprintf(&b, "%#v; ", v)
	}
	return b.String()
}

var (
	fragments = []string{"a", "b", "ab", "go", "Z", "7", "42", " ", " ", ",", ",", "=", ":", "\n", "\t", "é", "İ", "世", "\u00a0", "\xff", "\"", "%", "<"}
	integers  = []int64{math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, 0xD800, 0x4E16, 200, 255, -128, 1 << 20}
	floats    = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e-7, 1e6, 1e20, 1e21, 0.5, 2.675, 123456789}
)

func fill(v reflect.Value, rng *rand.Rand) {
	integer := int64(rng.IntN(10) - 2)
	if rng.IntN(4) == 0 {
		integer = integers[rng.IntN(len(integers))]
	}
	switch {
	case v.CanInt():
		v.SetInt(integer)
	case v.CanUint():
		v.SetUint(uint64(integer))
	case v.CanFloat():
		v.SetFloat([]float64{floats[rng.IntN(len(floats))], rng.NormFloat64() * 100}[rng.IntN(2)])
	case v.Kind() == reflect.Bool:
		v.SetBool(rng.IntN(2) == 0)
	case v.Kind() == reflect.String:
		v.SetString(text(rng, rng.IntN(4)*rng.IntN(4)))
	case v.Type() == reflect.TypeFor[[]byte]() && rng.IntN(8) > 0:
		v.SetBytes([]byte(text(rng, rng.IntN(8))))
	case v.Kind() == reflect.Slice && rng.IntN(8) > 0:
		n := rng.IntN(7) * rng.IntN(7)
		v.Set(reflect.MakeSlice(v.Type(), n, n+rng.IntN(3)))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), rng)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), rng)
		}
	}
}

func text(rng *rand.Rand, n int) string {
	var b strings.Builder
	for range n {
		b.WriteString(fragments[rng.IntN(len(fragments))])
	}
	return b.String()
}

// program describes a run: its exit status, what it printed and what it wrote.
// Inputs lie on both sides of a buffer's size. A '!' is the cue for the test
// programs to give up, and in the last trial every write fails.
func program(i int, side string, seed int) string {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	input := []string{"", text(rng, 9), text(rng, 3500), "12,34 5\n6 " + text(rng, 40), text(rng, 60) + "!" + text(rng, 9), text(rng, 50)}[seed]
	in, out := filepath.Join(os.Args[1], "in"), filepath.Join(os.Args[1], "out")
	os.Remove(out)
	if err := os.WriteFile(in, []byte(input), 0o666); err != nil {
		panic(err)
	}
	args := []string{os.Args[0], strconv.Itoa(i), side, in, out}
	failing := seed == 5 && runtime.GOOS != "windows"
	if failing {
		args = append([]string{"sh", "-c", `ulimit -f 0; exec "$@"`, "sh"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	printed, _ := cmd.Output()
	if cmd.ProcessState == nil {
		panic("cannot start " + args[0])
	}
	if failing {
		printed = bytes.TrimLeft(printed, "0123456789") // a count of bytes written shows when the failure was seen
	}
	written, _ := os.ReadFile(out)
	return fmt.Sprintf("status=%d printed=%q wrote=%q", cmd.ProcessState.ExitCode(), printed, written)
}
