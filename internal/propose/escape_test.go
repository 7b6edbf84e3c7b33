package propose

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/rewrite"
)

const escapesTwoCallsAway = `package m

import "fmt"

type T struct{}

func Hot(t *T, a, b string) error {
	return t.find([]string{a, b})
}

//go:noinline
func (t *T) find(labels []string) error { return validate(labels) }

//go:noinline
func validate(labels []string) error {
	if len(labels) > 9 {
		return fmt.Errorf("too many: %v", labels)
	}
	return nil
}

func Unrelated(labels []string) error { return fmt.Errorf("%v", labels) }
`

func TestTheTraceOfAnEscapeLeadsIntoAColdBranch(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"go.mod": {Data: []byte("module m\ngo 1.22\n")}, "m.go": {Data: []byte(escapesTwoCallsAway)}}); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "build", "-C", dir, "-gcflags=-m=2").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	log, err := optlog.Read(strings.NewReader("#dir " + dir + "\n#package m m " + dir + "\n" + string(out)))
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(dir, "m.go")
	e := escape{Site: attribute.Site{File: file, Line: 8, Kind: optlog.Escape}}
	e.trace = trace(log, e.Site, leaksOf(log))
	for line, want := range map[int]bool{17: true, 19: false, 22: false} {
		if got := e.causedAt(rewrite.Match{File: file, Line: line}); got != want {
			t.Errorf("line %d causes the allocation: %v; the trace is %v", line, got, e.trace)
		}
	}
}
