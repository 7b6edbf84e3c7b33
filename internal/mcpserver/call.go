package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/whet/whet/internal/proc"
)

// TextFlag names a flag of every command. With --json, it gives a file for the
// text that a person would have been shown, so that one run yields both forms.
const TextFlag = "text-file"

// stopGrace is how long a cancelled command has to end its children and remove
// its scratch files, before it is killed.
const stopGrace = 3 * time.Second

// An outcome is what a command left behind.
type outcome struct {
	exit proc.Exit
	json []byte
	text string // results, warnings and any error
	log  string // the end of standard error, without whet's progress
}

// call runs a tool's command. An error becomes a tool error, which the model reads.
func (s *server) call(ctx context.Context, req *mcp.CallToolRequest, t tool, c *command) (*mcp.CallToolResult, error) {
	if c.err != nil {
		return nil, c.err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopped, cancel)()

	log := newLog()
	defer log.report(ctx, req)()
	if t.measures {
		release, err := s.takeMachine(ctx, log)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if run := s.lastRun.Load(); c.readsLastRun && run != nil {
		c.operands(*run)
	}
	dir, err := os.MkdirTemp(s.Scratch, t.name+"-")
	if err != nil {
		return nil, err
	}
	out, err := s.execute(ctx, c, dir, log)
	if err != nil {
		return nil, err
	}
	var stored struct{ Run string }
	if t.profiles && json.Unmarshal(out.json, &stored) == nil && stored.Run != "" {
		s.lastRun.Store(&stored.Run)
	}
	return t.answer(out, dir, c.Full)
}

func (s *server) takeMachine(ctx context.Context, log *log) (release func(), err error) {
	if len(s.machine) > 0 {
		log.step("waiting for another call to finish measuring")
	}
	select {
	case s.machine <- struct{}{}:
		return func() { <-s.machine }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// execute runs whet, with dir for the files of this call.
func (s *server) execute(ctx context.Context, c *command, dir string, log *log) (outcome, error) {
	textFile := filepath.Join(dir, textName)
	flags := []string{"--json", "--" + TextFlag + "=" + textFile}
	if c.patch != "" {
		file := filepath.Join(dir, "proposed.diff")
		// A diff ends with a newline, which models tend to drop.
		if err := os.WriteFile(file, []byte(strings.TrimSuffix(c.patch, "\n")+"\n"), 0o600); err != nil {
			return outcome{}, err
		}
		flags = append(flags, "--patch="+file)
	}
	var stdin io.Reader // never the server's own, which carries the protocol
	if c.stdin != "" {
		file, err := openRegular(c.path(c.stdin))
		if err != nil {
			return outcome{}, fmt.Errorf("stdin must name a file that holds the program's input: %w", err)
		}
		defer file.Close()
		stdin = file
	}

	var stdout bytes.Buffer
	child := proc.Command{Path: s.Whet, Args: slices.Insert(c.words, 1, flags...), Dir: c.Dir, Stdin: stdin, Stdout: &stdout, Stderr: log}
	exit, err := runGently(ctx, child)
	if err != nil {
		return outcome{}, err
	}
	text, _ := os.ReadFile(textFile) // a crash leaves none
	return outcome{exit: exit, json: stdout.Bytes(), text: string(text), log: log.tail()}, nil
}

// openRegular refuses a device or a pipe, such as /dev/stdin.
func openRegular(name string) (*os.File, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.Open(name)
}

// runGently runs a command, and when ctx ends asks it to stop before killing it.
func runGently(ctx context.Context, c proc.Command) (proc.Exit, error) {
	lifetime, kill := context.WithCancel(context.Background())
	defer kill()
	p, err := c.Start(lifetime)
	if err != nil {
		return proc.Exit{}, err
	}
	defer context.AfterFunc(ctx, func() {
		if p.Signal(syscall.SIGTERM) != nil { // Windows has no such signal
			kill()
		}
		time.AfterFunc(stopGrace, kill)
	})()
	exit, err := p.Wait()
	if ctx.Err() != nil {
		return exit, ctx.Err()
	}
	return exit, err
}

// The files of a call that hold its whole answer.
const (
	textName = "answer.txt"
	jsonName = "answer.json"
)

// answer gives a command's text as content and its JSON as structured content.
// Clients differ in which of the two they show the model, so each stands alone.
func (t tool) answer(out outcome, dir string, full bool) (*mcp.CallToolResult, error) {
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(out.json))
	decoder.UseNumber() // a float64 would round large counts
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("whet ended with %v and no result. If memory ran out, give it a smaller input; otherwise this is a bug in whet.\n%s", out.exit, out.log)
	}
	message, refused := document["error"].(string)
	failed := refused || out.exit.Status != 0 && !t.judges
	switch {
	case refused:
		out.text = message
	case failed && out.log != "":
		out.text += fmt.Sprintf("\nIt ended with %v, after this output:\n%s", out.exit, out.log)
		document["output"] = out.log
	}
	if !full {
		for name, data := range map[string][]byte{textName: []byte(out.text), jsonName: out.json} {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				return nil, err
			}
		}
		out.text = abridgeText(out.text, textLimit, "; all is in "+filepath.Join(dir, textName))
		document = abridgeDocument(document, filepath.Join(dir, jsonName))
	}
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: strings.TrimSpace(out.text)}}, StructuredContent: document, IsError: failed,
	}, nil
}
