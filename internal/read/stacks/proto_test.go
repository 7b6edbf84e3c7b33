package stacks

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whet/whet/internal/read/stacks/synthetic"
)

// sums describes a profile as a map from stack and labels to summed values.
type sums map[string][4]int64

func (m sums) add(stack, labels []string, values []int64) {
	slices.Sort(labels)
	key := strings.Join(stack, ";") + " " + strings.Join(labels, ",")
	sum := m[key]
	for i, value := range values {
		sum[i] += value
	}
	m[key] = sum
}

func sumsOf(p *Profile) sums {
	m := sums{}
	for s := range p.Samples() {
		var stack, labels []string
		for _, id := range s.Stack {
			f := p.Frame(id)
			stack = append(stack, fmt.Sprint(f.Function, f.File, f.Line, f.Inlined, f.Address))
		}
		for _, l := range s.Labels {
			labels = append(labels, fmt.Sprint(l.Key, "=", l.Text, l.Number))
		}
		m.add(stack, labels, s.Values)
	}
	return m
}

// oracleSums is sumsOf by way of pprof's own parser.
func oracleSums(t *testing.T, data []byte) sums {
	t.Helper()
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	m := sums{}
	for _, s := range p.Sample {
		var stack, labels []string
		for _, loc := range s.Location {
			for i, l := range loc.Line {
				stack = append(stack, fmt.Sprint(l.Function.Name, l.Function.Filename, l.Line, i < len(loc.Line)-1, loc.Address))
			}
		}
		for key, texts := range s.Label {
			labels = append(labels, fmt.Sprint(key, "=", texts[0], 0))
		}
		for key, numbers := range s.NumLabel {
			labels = append(labels, fmt.Sprint(key, "=", "", numbers[0]))
		}
		m.add(stack, labels, s.Value)
	}
	return m
}

func mustRead(t *testing.T, data []byte) *Profile {
	t.Helper()
	p, err := Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func runtimeProfile(t *testing.T, name string, debug int) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := pprof.Lookup(name).WriteTo(&out, debug); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestReadAndWriteAgreeWithPprof(t *testing.T) {
	pprof.SetGoroutineLabels(pprof.WithLabels(t.Context(), pprof.Labels("job", "test")))
	for _, name := range []string{"goroutine", "allocs", "mutex"} {
		data := runtimeProfile(t, name, 0)
		want := oracleSums(t, data)
		p := mustRead(t, data)
		if got := sumsOf(p); !maps.Equal(got, want) {
			t.Errorf("%s: read\n%v\nwant\n%v", name, got, want)
		}
		var written bytes.Buffer
		if err := p.Write(&written); err != nil {
			t.Fatal(err)
		}
		if got := oracleSums(t, written.Bytes()); !maps.Equal(got, want) {
			t.Errorf("%s: wrote\n%v\nwant\n%v", name, got, want)
		}
	}
}

func uncompressed(t *testing.T, data []byte) []byte {
	t.Helper()
	in, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if _, err := out.ReadFrom(in); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEveryTruncationIsRefused(t *testing.T) {
	zipped := runtimeProfile(t, "goroutine", 0)
	for _, data := range [][]byte{zipped, uncompressed(t, zipped)} {
		for n := 16; n < len(data); n++ {
			if _, err := Read(bytes.NewReader(data[:n])); !errors.Is(err, ErrTruncated) {
				t.Fatalf("the first %d of %d bytes: got %v, want ErrTruncated", n, len(data), err)
			}
		}
	}
}

func TestReadRefuses(t *testing.T) {
	whole := uncompressed(t, runtimeProfile(t, "goroutine", 0))
	for name, test := range map[string]struct{ data, want string }{
		"empty":        {"", "empty"},
		"prose":        {"hello, world\n", "not a profile"},
		"image":        {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a profile"},
		"zeros":        {strings.Repeat("\x00", 1000), "not a profile"},
		"concatenated": {string(whole) + string(whole), "several profiles"},
	} {
		if _, err := Read(strings.NewReader(test.data)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, test.want)
		}
	}
	var repetitive bytes.Buffer
	zipper := gzip.NewWriter(&repetitive)
	_, _ = zipper.Write(bytes.Repeat([]byte(strings.Repeat("text ", 200)+"\n"), (36<<20)/1000))
	_ = zipper.Close()
	if _, err := Read(&repetitive); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the ratio: got %v, want ErrTooLarge", err)
	}
	if _, err := read(bytes.NewReader(whole), int64(len(whole)-1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one byte past the limit: got %v, want ErrTooLarge", err)
	}
}

// Other writers may number things sparsely, leave lists unpacked, put the strings
// first, and name frames to drop.
func TestOtherProducers(t *testing.T) {
	integer := func(number protowire.Number, value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
	}
	nested := func(number protowire.Number, fields ...[]byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
	}
	var data []byte
	for _, text := range []string{"", "space", "bytes", "main", "operator new(unsigned long)", "malloc", "operator new", strings.Repeat("x", 2*blockSize)} {
		data = append(data, nested(fieldString, []byte(text))...)
	}
	var sample []byte
	for name := uint64(5); name >= 3; name-- {
		id := name << 40
		sample = append(sample, integer(1, id)...)
		data = slices.Concat(data, nested(fieldFunction, integer(1, id), integer(2, name)), nested(fieldLocation, integer(1, id), nested(4, integer(1, id))))
	}
	data = slices.Concat(data, nested(fieldSampleType, integer(1, 1), integer(2, 2)), nested(fieldSample, sample, integer(2, 64)), nested(99, []byte("unknown")))
	if got, want := sumsOf(mustRead(t, data)), oracleSums(t, data); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := folded(mustRead(t, append(data, integer(fieldDropFrames, 6)...))); got != "main [64]" {
		t.Errorf("with drop_frames: got %s", got)
	}
}

func TestManyBlocks(t *testing.T) {
	var data bytes.Buffer
	if err := (synthetic.Program{Functions: 50, MaxDepth: 8}).Profile(40_000, 1).WriteUncompressed(&data); err != nil || data.Len() < 2*blockSize {
		t.Fatal(data.Len(), err)
	}
	want, err := profile.ParseData(data.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	p := mustRead(t, data.Bytes())
	for i, w := range want.Sample {
		got := p.Sample(i)
		user, _ := got.Label("user")
		if !slices.Equal(got.Values, w.Value) || p.Frame(got.Stack[0]).Address != w.Location[0].Address || user.Text != strings.Join(w.Label["user"], "") {
			t.Fatalf("sample %d is %v, want %v", i, got, w)
		}
	}
}

func TestDamageNeverPanics(t *testing.T) {
	var whole bytes.Buffer
	if err := (synthetic.Program{Functions: 5, MaxDepth: 4}).Profile(10, 1).WriteUncompressed(&whole); err != nil {
		t.Fatal(err)
	}
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		data := bytes.Clone(whole.Bytes())
		data[random.IntN(len(data))] = byte(random.Uint32())
		if p, err := Read(bytes.NewReader(data)); err != nil {
			refused++
		} else {
			sumsOf(p) // every id that it holds must be valid
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestReadableName(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZN3foo3barIiEEvT_":                "foo::bar",
		"__ZN3foo3bazEv":                    "foo::baz",
		"std::vector<int>::push_back(int&)": "std::vector::push_back",
		"std::operator<":                    "std::operator<",
		"_cgoexp_1234_callback":             "_cgoexp_1234_callback",
		"main.(*T[go.shape.func()]).M":      "main.(*T[go.shape.func()]).M",
	} {
		if got := readableName(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}
