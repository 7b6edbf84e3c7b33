//go:build amd64 || arm64

package executable

import (
	"bytes"
	"debug/elf"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"testing"
)

func ownImage(t *testing.T) (data []byte, file *elf.File) {
	data, err := os.ReadFile("/proc/self/exe")
	if err == nil {
		file, err = elf.NewFile(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatal(err)
	}
	if file.Type != elf.ET_EXEC {
		t.Skip("the test runs at other addresses than the linker's")
	}
	return data, file
}

// The runtime reads the same table, so it is the oracle.
func TestFramesAreTheRuntimes(t *testing.T) {
	data, file := ownImage(t)
	image, err := ReadImage(bytes.NewReader(data))
	if err != nil || !image.HasInlining() {
		t.Fatal(image, err)
	}
	text, random, inlined := file.Section(".text"), rand.New(rand.NewPCG(1, 1)), 0
	for range 5000 {
		pc := text.Addr + random.Uint64N(text.Size)
		fn := runtime.FuncForPC(uintptr(pc))
		if fn == nil {
			continue
		}
		name, line := fn.FileLine(uintptr(pc))
		if line <= 0 { // padding
			continue
		}
		frames := image.Frames(pc)
		// The runtime shortens the names of generic functions.
		if f := frames[0]; f.File != name || f.Line != line || f.Function != fn.Name() && !bytes.Contains([]byte(f.Function), []byte("[")) {
			t.Fatalf("at %#x got %+v, want %s at %s:%d", pc, f, fn.Name(), name, line)
		}
		if outer, want := frames[len(frames)-1], image.Frames(uint64(fn.Entry())); outer.Inlined || outer.Function != want[len(want)-1].Function {
			t.Fatalf("at %#x the outermost frame is %+v", pc, outer)
		}
		inlined += len(frames) - 1
	}
	if inlined < 100 {
		t.Errorf("only %d inlined frames", inlined)
	}
	if size, known := image.FrameSize(uint64(reflect.ValueOf(ownImage).Pointer())); size != 0 || !known {
		t.Errorf("at a function's entry, its frame has %d bytes", size)
	}
}

func TestADamagedTableDoesNotPanic(t *testing.T) {
	data, file := ownImage(t)
	table, text, random := file.Section(".gopclntab"), file.Section(".text"), rand.New(rand.NewPCG(2, 2))
	for range 4 {
		for range 20_000 {
			data[table.Offset+random.Uint64N(table.Size)] = byte(random.Uint32())
		}
		image, err := ReadImage(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			pc := text.Addr + random.Uint64N(text.Size)
			image.FrameSize(pc)
			if frames := image.Frames(pc); len(frames) > 0 && frames[len(frames)-1].Inlined {
				t.Fatalf("at %#x the outermost frame is inlined", pc)
			}
		}
	}
}
