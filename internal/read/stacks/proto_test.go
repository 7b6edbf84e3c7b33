package stacks

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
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
	if _, err := read(bytes.NewReader(whole), int64(len(whole)-1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one byte past the limit: got %v, want ErrTooLarge", err)
	}
}
