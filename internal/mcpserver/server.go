// Package mcpserver serves whet's commands as tools of the Model Context Protocol.
//
// A call runs whet itself as a child process. So a tool cannot disagree with its
// command, and neither a crash nor a measured program's output can reach the
// server or its protocol.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// instructions go into the prompt of every conversation, so each line must earn its place.
const instructions = `whet finds what makes Go code slow, and judges a change to it.
1. profile names the costly lines and their causes. Work on those, not on guesses; source and explain show more.
2. fix tries whet's own rewrites. For the rest, edit the code yourself, and leave tests, benchmarks and go.mod alone.
3. prove judges your uncommitted edits. Keep a change only if the verdict is "proved"; any other says what is wrong.
Give a main package with its args, or packages with bench or test. Where no benchmark exists, extract writes one.
A message that names a flag, such as --bench, means the argument of that name. Calls can take minutes.`

// Options describe a server.
type Options struct {
	Whet    string // the executable that calls are run with
	Version string
	Scratch string // a directory that lasts as long as the server
}

type server struct {
	Options
	protocol *mcp.Server
	stopped  context.Context // ends when the server is told to stop
	// machine is held by the call that is measuring. Assistants make calls in
	// parallel, and two measurements at once would spoil each other.
	machine chan struct{}
	// lastRun is this client's latest profile. The store's own "last" can be
	// that of another project, or of another assistant.
	lastRun atomic.Pointer[string]
}

// Serve answers one client until it closes in, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	s := &server{Options: opts, stopped: ctx, machine: make(chan struct{}, 1)}
	s.protocol = mcp.NewServer(&mcp.Implementation{Name: "whet", Version: opts.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.protocol.AddReceivingMiddleware(acceptOnePackage)
	s.addTools()
	err := s.protocol.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
	if ctx.Err() != nil {
		return nil // a signal is how clients stop a server
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// acceptOnePackage reads "packages": "./x" as a list of one, since models often
// write that. The schema cannot offer both: some clients refuse a union of types.
func acceptOnePackage(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
			var arguments map[string]any
			_ = json.Unmarshal(call.Params.Arguments, &arguments) // the schema's check reports what is malformed
			if one, ok := arguments["packages"].(string); ok {
				arguments["packages"] = []string{one}
				call.Params.Arguments, _ = json.Marshal(arguments) // it came from JSON
			}
		}
		return next(ctx, method, req)
	}
}
