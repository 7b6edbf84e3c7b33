package mcpserver

import (
	"context"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A tool describes one of whet's commands to a client.
type tool struct {
	name, title, description string
	// fields are the chief fields of the command's JSON, each as "name type".
	fields []string
	// measures is set if the command runs the user's code, and needs the machine to itself.
	measures bool
	// profiles is set if it stores a run that holds a profile.
	profiles bool
	// writes is set if an argument can make it change the user's files.
	writes bool
	// judges is set if the exit status only repeats a verdict, and so is no failure.
	judges bool
}

func (s *server) addTools() {
	add[profileArguments](s, tool{
		name: "profile", title: "Find the costly lines", measures: true, profiles: true,
		description: "Run a program, benchmarks or tests once, and name the lines that cost the most, each with its cause and what to do. Start here.",
		fields:      []string{"findings array", "run string"},
	})
	add[sourceArguments](s, tool{
		name: "source", title: "Show source with costs",
		description: "Show a function's source with the cost of each line and the compiler's decisions, from the last profile.",
		fields:      []string{"functions array", "unit string", "total number"},
	})
	add[explainArguments](s, tool{
		name: "explain", title: "Show the compiler's decisions",
		description: "Say what escapes to the heap and why, what is not inlined, and which bounds checks remain. It runs nothing.",
		fields:      []string{"decisions array"},
	})
	add[fixArguments](s, tool{
		name: "fix", title: "Try rewrites", measures: true, writes: true,
		description: "Try whet's own rewrites on the costly lines, or a diff of yours, and return a patch of what is proved faster. Files change only with write.",
		fields:      []string{"fixes array", "patch string"},
	})
	add[proveArguments](s, tool{
		name: "prove", title: "Judge a change", measures: true, judges: true,
		description: "Judge the working tree against HEAD: run the tests, compare old and new code on recorded and generated inputs, and measure. " +
			"The verdict is proved, differs (with a counter-example), slower, no-gain or unproved (with the evidence that is missing).",
		fields: []string{"verdict string", "checks array", "benchmarks array"},
	})
	add[extractArguments](s, tool{
		name: "extract", title: "Write a benchmark from a real run", measures: true, writes: true,
		description: "Record the calls that a program or tests make of one function, and return a Go benchmark that replays a sample. " +
			"It holds real arguments, which may be private. It is saved only with write, and can then be given to the other tools as bench.",
		fields: []string{"file string", "source string", "benchmark string"},
	})
	add[benchArguments](s, tool{
		name: "bench", title: "Measure benchmarks", measures: true,
		description: "Measure benchmarks or tests, alone or against a git revision, with confidence intervals. It is quicker than prove, and does not check behaviour.",
		fields:      []string{"benchmarks array"},
	})
}

// add offers a tool whose arguments are a struct of type A.
func add[A arguments](s *server, t tool) {
	input, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		// The default is the union of null and array, which some clients refuse.
		reflect.TypeFor[[]string](): {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}})
	if err != nil {
		panic(err) // A is one of the types in this package
	}
	output := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"warnings": {Type: "array"}}}
	for _, field := range t.fields {
		name, kind, _ := strings.Cut(field, " ")
		output.Properties[name] = &jsonschema.Schema{Type: kind}
	}
	mcp.AddTool(s.protocol, &mcp.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: input, OutputSchema: output,
		// Clients run a read-only tool without asking, which must not extend to running the user's code.
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !t.measures, DestructiveHint: &t.writes, OpenWorldHint: new(false)},
	}, func(ctx context.Context, req *mcp.CallToolRequest, args A) (*mcp.CallToolResult, any, error) {
		result, err := s.call(ctx, req, t, args.command())
		return result, nil, err
	})
}
