package recorded

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/source"
)

// listing spells a goroutine as runtime.Stack does. The functions of package p are the user's.
func listing(id, parent int, state string, functions ...string) string {
	text := fmt.Sprintf("\ngoroutine %d [%s]:\n", id, state)
	for _, function := range functions {
		file := "/go/src/library.go"
		if strings.HasPrefix(function, "p.") {
			file = "/p/p_test.go"
		}
		text += fmt.Sprintf("%s(0x1)\n\t%s:%d +0x1d\n", function, file, id)
	}
	if parent > 0 {
		text += fmt.Sprintf("created by somebody in goroutine %d\n\t/go/src/library.go:1 +0x1d\n", parent)
	}
	return text
}

func TestTestsAreChargedWithWhatHoldsThemUp(t *testing.T) {
	serial := listing(1, 0, "chan receive", "testing.(*T).Run", "testing.tRunner", "testing.runTests", "testing.(*M).Run")
	parallel := listing(1, 0, "chan receive", "testing.tRunner.func1", "testing.tRunner", "testing.runTests", "testing.(*M).Run")
	paused := listing(5, 1, "chan receive", "testing.(*T).Parallel", "p.TestLater", "testing.tRunner")
	var file string
	for i, list := range []string{
		listing(1, 0, "syscall", "os/exec.(*Cmd).Wait", "p.TestMain"),
		serial + paused + listing(6, 1, "chan receive", "testing.(*T).Run", "p.TestTable", "testing.tRunner") +
			listing(7, 6, "sync.WaitGroup.Wait", "sync.(*WaitGroup).Wait", "p.TestTable.func1", "testing.tRunner") +
			listing(8, 7, "sleep", "time.Sleep", "p.poll"),
		parallel + listing(5, 1, "select", "p.TestLater", "testing.tRunner") +
			listing(9, 1, "chan receive", "testing.tRunner.func1", "testing.tRunner") + listing(10, 9, "runnable", "p.TestBusy.func1", "testing.tRunner"),
	} {
		file += fmt.Sprintf("%s%d\ngoroutine 2 [running]:\nagent()\n\t/agent.go:1\n%s", protocol.TestsMark, time.Duration(i+1)*time.Second, list)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, protocol.TestsFile), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, test := range Tests(dir, source.Scope{Dirs: []string{"/p"}}) {
		got = append(got, fmt.Sprintf("%s %v of %v %v %s:%d", test.Function, test.Elapsed, test.Wall, test.Parallel, test.Spells[0].Activity, test.Spells[0].Line))
	}
	want := ` 1s of 1s false process:1
p.TestTable 1s of 1s false sleeping:8
p.TestBusy 500ms of 1s true computing:0
p.TestLater 500ms of 1s true waiting:5`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}
