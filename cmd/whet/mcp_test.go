package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whet/whet/internal/proc"
)

const assistedProgram = `package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

func join(n int) (s string) {
	for range n {
		s += "word "
	}
	return s
}

func main() {
	input, _ := io.ReadAll(os.Stdin)
	fmt.Printf("{not the protocol %s\n", input)
	switch os.Args[1] {
	case "fail":
		os.Exit(3)
	case "hang":
		os.WriteFile("pid", fmt.Append(nil, os.Getpid()), 0o600)
		time.Sleep(time.Hour)
	}
	fmt.Println(len(join(15000)))
}
`

// An assistant is the SDK's client, talking to "whet mcp" in a small module.
type assistant struct {
	*mcp.ClientSession
	dir   string
	steps atomic.Int32
}

func startAssistant(t *testing.T) *assistant {
	a := &assistant{dir: t.TempDir()}
	for name, text := range map[string]string{"go.mod": "module example\n\ngo 1.26\n", "main.go": assistedProgram, "input": "from a file"} {
		if err := os.WriteFile(filepath.Join(a.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("whet", "mcp")
	cmd.Dir = a.dir
	cmd.Env = append(cmd.Environ(), "WHET_HOME="+t.TempDir())
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { a.steps.Add(1) },
	})
	var err error
	if a.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil {
			t.Errorf("the server ended badly: %v", err)
		}
	})
	return a
}

type toolArguments = map[string]any

// expect calls a tool, and checks whether it fails and that its text has some words.
func (a *assistant) expect(t *testing.T, tool string, args toolArguments, fails bool, words string) (document any) {
	t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken(tool)
	result, err := a.CallTool(t.Context(), params)
	if err != nil {
		t.Fatalf("%s %v: %v", tool, args, err)
	}
	if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != fails || !strings.Contains(text, words) {
		t.Errorf("%s %v: IsError is %v, want %v with %q in:\n%s", tool, args, result.IsError, fails, words, text)
	}
	return result.StructuredContent
}

// await polls for what another process does. The test's own timeout bounds it.
func await(done func() bool) {
	for !done() {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestMCP(t *testing.T) {
	t.Parallel()
	a := startAssistant(t)

	t.Run("tools", func(t *testing.T) {
		listed, err := a.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"profile", "prove", "fix", "bench"} {
			i := slices.IndexFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })
			if i < 0 {
				t.Fatalf("there is no tool %s", name)
			}
			for argument, want := range map[string]string{"bench": "[string]", "packages": "[array]"} {
				if got := fmt.Sprint(jsonFields(listed.Tools[i].InputSchema, []string{"properties", argument, "type"})); got != want {
					t.Errorf("the type of %s in %s is %s, want %s", argument, name, got, want)
				}
			}
		}
	})

	t.Run("errors", func(t *testing.T) {
		a.expect(t, "fix", toolArguments{"packages": []string{"--with=true"}}, true, "is not a name")
		a.expect(t, "profile", toolArguments{"packages": []string{"go"}, "args": []string{"version"}}, true, "is not a Go package")
		a.expect(t, "profile", toolArguments{"dir": ".."}, true, "inside the server's own")
		a.expect(t, "profile", toolArguments{"stdin": "absent"}, true, "stdin must name a file")
		a.expect(t, "profile", toolArguments{"with": "true"}, true, "with")
		a.expect(t, "prove", toolArguments{"budget": "soon"}, true, "--budget takes a time")
		a.expect(t, "bench", toolArguments{"packages": "./absent"}, true, "absent")
		a.expect(t, "profile", toolArguments{"args": []string{"fail"}, "stdin": "input"}, true, "not the protocol from a file")
	})

	t.Run("cancel", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		pid := 0
		go func() {
			defer cancel()
			await(func() bool {
				text, _ := os.ReadFile(filepath.Join(a.dir, "pid"))
				pid, _ = strconv.Atoi(string(text))
				return pid != 0
			})
		}()
		if result, err := a.CallTool(ctx, &mcp.CallToolParams{Name: "profile", Arguments: toolArguments{"args": []string{"hang"}}}); err == nil {
			t.Fatalf("the call ended by itself: %v", result.Content[0])
		}
		<-ctx.Done()
		await(func() bool { return !proc.Alive(pid) })
	})

	t.Run("answers", func(t *testing.T) {
		report := a.expect(t, "profile", toolArguments{"packages": []string{"."}, "args": []string{"work"}}, false, "main.go:12")
		if lines := jsonFields(report, []string{"findings", "*", "line"}); !slices.Contains(lines, "12") {
			t.Errorf("the findings are on lines %v, want 12", lines)
		}
		a.expect(t, "source", toolArguments{"function": "join", "sample_index": "alloc_space"}, false, `s += "word "`)
		a.expect(t, "explain", toolArguments{"function": "join"}, false, "can be inlined")
		if a.steps.Load() == 0 {
			t.Error("no progress was reported")
		}
	})
}
