package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/stacks/synthetic"
)

// FuzzCommands follows a file from its reader to the output: whatever is taken
// must give figures that JSON can hold.
func FuzzCommands(f *testing.F) {
	var profile bytes.Buffer
	if err := (synthetic.Program{Functions: 3, MaxDepth: 4}).Profile(4, 1).WriteUncompressed(&profile); err != nil {
		f.Fatal(err)
	}
	const cycle = "0.02+5+0.03 ms clock, 0.08+1/4/2+0.1 ms cpu, 20->22->11 MB, 24 MB goal, 4 P\n"
	commands := []string{"report", "top", "peek .", "export --format svg -o", "export --format dot -o", "export --format callgrind -o"}
	for i := range commands {
		f.Add(uint8(i), profile.Bytes())
	}
	f.Add(uint8(0), []byte("gc 1 @0.1s 3%: "+cycle+"gc 2 @0.2s 3%: "+cycle))
	f.Add(uint8(0), []byte("main.main;runtime.mallocgc 3\nmain.main;fmt.Sprintf -3\nruntime.gcBgMarkWorker 0\n"))
	f.Add(uint8(0), []byte("goroutine 7 [chan receive, 5 minutes]:\nmain.wait()\n\tmain.go:12\n"))
	dir := f.TempDir()
	f.Setenv("WHET_HOME", dir)
	f.Setenv("PATH", "") // no go command is asked for sources
	f.Fuzz(func(t *testing.T, command uint8, data []byte) {
		file := filepath.Join(dir, "input")
		if err := os.WriteFile(file, data, 0o666); err != nil {
			t.Fatal(err)
		}
		args := strings.Fields(commands[int(command)%len(commands)])
		if args[0] == "export" {
			args = append(args, os.DevNull)
		}
		for _, asJSON := range []string{"--json=false", "--json"} {
			var out bytes.Buffer
			root := newApp(nil, &out, io.Discard).rootCommand()
			root.SetArgs(append(args, asJSON, file))
			err := root.ExecuteContext(t.Context())
			if _, unfit := errors.AsType[*json.UnsupportedValueError](err); unfit || err == nil && asJSON == "--json" && !json.Valid(out.Bytes()) {
				t.Fatalf("%s: %v\n%s", args, err, &out)
			}
		}
	})
}
