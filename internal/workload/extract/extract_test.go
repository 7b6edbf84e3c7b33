package extract

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload/extract/recorder"
)

const lexer = `package lex

type Lexer[T any] struct{}

func (l *Lexer[T]) Next() int { return skip() }
func skip() int { return 1 }
func Parse() int { return 2 }
`

func lexerPackage(t *testing.T) (*version.Version, []*gotool.Package) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lex.go"), []byte(lexer), 0o600); err != nil {
		t.Fatal(err)
	}
	return version.WorkingTree(gotool.Tool{Dir: filepath.Dir(dir)}),
		[]*gotool.Package{{ImportPath: "example.com/m/lex.v2", Name: "lex", Dir: dir, GoFiles: []string{"lex.go"}}}
}

func TestFindTakesEverySpelling(t *testing.T) {
	v, among := lexerPackage(t)
	for _, name := range []string{
		"Next", "Lexer.Next", "(*Lexer).Next", "lex.Lexer.Next", "example.com/m/lex%2ev2.(*Lexer[go.shape.int]).Next",
		"./" + filepath.Base(among[0].Dir) + ".Lexer.Next",
	} {
		if f, err := Find(v, among, name); err != nil || f.Name != "Lexer.Next" {
			t.Errorf("%s: found %q, error %v", name, f.Name, err)
		}
	}
	if f, err := Find(v, among, "other.Parse"); err == nil {
		t.Errorf("another package's name found %s", f)
	}
}

func TestAStandInCoversTheWholeChange(t *testing.T) {
	v, among := lexerPackage(t)
	const head = "package lex\ntype Lexer[T any] struct{}\n"
	for text, want := range map[string]string{
		"func (l *Lexer[T]) Next() int { return skip() }\nfunc skip() int {\n\treturn 3\n}\nfunc Parse() int { return 2 }": "skip",
		"func (l *Lexer[T]) Next() int { return -skip() }\nfunc skip() int { return -1 }\nfunc Parse() int { return 2 }":   "Lexer.Next",
		"func (l *Lexer[T]) Next() int { return skip() }\nfunc skip() int { return 3 }\nfunc Parse() int { return 3 }":     "",
	} {
		changed := v.With(gotool.Overlay{among[0].Files()[0]: []byte(head + text)})
		if f, _ := changedFunction(v, changed, among); f.Name != want {
			t.Errorf("got %q, want %q for\n%s", f.Name, want, text)
		}
	}
}

func TestIndexedTextKeepsEveryPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := &sample{text: make([]byte, 5000)}
	for i := range s.text {
		s.text[i] = byte(random.Uint32())
	}
	var parts []recorder.Value
	for range 60 {
		low := random.IntN(4900)
		parts = append(parts, recorder.Value{Kind: recorder.String, Low: low, High: low + 1 + random.IntN(100)})
	}
	s.calls = []call{{args: parts}}
	index := s.indexText()
	for _, part := range parts {
		if low, high := index.bounds(part); !slices.Equal(index.text[low:high], s.text[part.Low:part.High]) {
			t.Errorf("the text from %d to %d is lost", part.Low, part.High)
		}
	}
	if len(index.text) > 3100 {
		t.Errorf("%d bytes are kept for parts of about 3000", len(index.text))
	}
}

func TestCallsStayInOrderIfOneChangesWhatAnotherReads(t *testing.T) {
	for _, changes := range []bool{false, true} {
		s := &sample{objects: map[int]recorder.Value{1: {}}, changed: map[int]bool{1: changes}}
		for n := range 20 {
			s.calls = append(s.calls, call{burst: n, args: []recorder.Value{{Kind: recorder.Reference, Object: 1}}})
		}
		s.shuffle()
		if inOrder := slices.IsSortedFunc(s.calls, func(a, b call) int { return a.burst - b.burst }); inOrder != changes {
			t.Errorf("changes is %v, and in order is %v", changes, inOrder)
		}
	}
}
