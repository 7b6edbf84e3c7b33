package mcpserver

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// The arguments of a tool have the names of its command's flags, so that the
// command's messages make sense to the caller.
type arguments interface{ command() *command }

// A command is a command line of whet's, with what else a call needs.
type command struct {
	common
	words []string // after "whet"
	stdin string   // a file, relative to Dir
	patch string   // the text of a diff, for --patch
	err   error    // why the arguments are refused

	readsLastRun bool // the words lack their last, a run
}

type common struct {
	Dir  string `json:"dir,omitempty" jsonschema:"work in this subdirectory, such as another module's"`
	Full bool   `json:"full,omitempty" jsonschema:"do not shorten a long answer"`
}

func (c common) start(name string) *command {
	cmd := &command{common: c, words: []string{name}}
	if c.Dir == "" {
		return cmd
	}
	if info, err := os.Stat(c.Dir); !filepath.IsLocal(c.Dir) || err != nil || !info.IsDir() {
		cmd.refuse("dir %q is not a directory inside the server's own; give a relative path, or leave it out", c.Dir)
	}
	return cmd
}

func (c *command) refuse(format string, args ...any) {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
}

// flag joins the value to the name, so that no value is read as another flag.
func (c *command) flag(name, value string) *command {
	if value != "" {
		c.words = append(c.words, "--"+name+"="+value)
	}
	return c
}

func (c *command) option(name string, on bool) *command {
	if on {
		c.words = append(c.words, "--"+name)
	}
	return c
}

func (c *command) operands(words ...string) *command {
	for _, word := range words {
		// "--with=rm -r ." would be a shell command.
		if word == "" || strings.HasPrefix(word, "-") {
			c.refuse("%q is not a name; flags go in the tool's other arguments, and a program's own in args", word)
		}
	}
	c.words = append(c.words, words...)
	return c
}

// packages adds patterns of Go packages. On the command line a target can also
// be a URL or any executable, such as /bin/sh.
func (c *command) packages(patterns []string) *command {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	for _, pattern := range patterns {
		if strings.Contains(pattern, "://") || c.isExecutable(pattern) {
			c.refuse("%q is not a Go package; name a directory of source, such as ./cmd/app or ./...", pattern)
		}
	}
	return c.operands(patterns...)
}

// stored checks the name of a recording, which on the command line can be a URL to fetch.
func (c *command) stored(run string) string {
	if strings.Contains(run, "://") {
		c.refuse("%q is a URL; give the run that profile returned, or a file", run)
	}
	return run
}

func (c *command) isExecutable(name string) bool {
	info, err := os.Stat(c.path(name))
	if err == nil {
		return !info.IsDir() && filepath.Ext(name) != ".go"
	}
	_, err = exec.LookPath(name)
	return err == nil
}

func (c *command) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}

// A selection names packages, and the benchmarks or tests in them.
type selection struct {
	Packages []string `json:"packages,omitempty" jsonschema:"Go packages, such as ./parser or ./... (default .)"`
	Bench    string   `json:"bench,omitempty" jsonschema:"run the benchmarks that match this regular expression"`
	Test     string   `json:"test,omitempty" jsonschema:"run the tests that match this regular expression"`
	Args     []string `json:"args,omitempty" jsonschema:"arguments of the program or test binary"`
	Tags     string   `json:"tags,omitempty" jsonschema:"build tags, with commas between"`
}

// finish ends a command line.
func (s selection) finish(c *command) *command {
	c.flag("bench", s.Bench).flag("test", s.Test).flag("tags", s.Tags).packages(s.Packages)
	if len(s.Args) > 0 {
		c.words = append(append(c.words, "--"), s.Args...)
	}
	return c
}

// A target is a selection that can also be a program or a server.
type target struct {
	selection
	Stdin string `json:"stdin,omitempty" jsonschema:"a file to give the program as standard input"`
	Load  string `json:"load,omitempty" jsonschema:"the program is a server: send it requests at this localhost URL"`
}

func (t target) finish(c *command) *command {
	// The server is one that whet starts, so another host can only be a mistake.
	if t.Load != "" && !isLoopback(t.Load) {
		c.refuse("load %q is not on this machine; give the URL that the program listens at, such as http://localhost:8080/", t.Load)
	}
	c.stdin = t.Stdin
	return t.selection.finish(c.flag("load", t.Load))
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// checking chooses the tests that a change is checked with.
type checking struct {
	Short bool   `json:"short,omitempty" jsonschema:"pass -short to tests and benchmarks"`
	Skip  string `json:"skip,omitempty" jsonschema:"do not check with the tests that match this regular expression"`
}

func (t checking) add(c *command) *command { return c.option("short", t.Short).flag("skip", t.Skip) }

type profileArguments struct {
	target
	Profile  []string `json:"profile,omitempty" jsonschema:"further kinds to record, such as mutex or block"`
	Trace    bool     `json:"trace,omitempty" jsonschema:"record an execution trace instead, for code that waits or runs in parallel"`
	Duration string   `json:"duration,omitempty" jsonschema:"stop the program after this time, such as 10s"`
	Findings uint     `json:"findings,omitempty" jsonschema:"the most findings to return (default 5)"`
	common
}

func (a profileArguments) command() *command {
	c := a.start("run").flag("profile", strings.Join(a.Profile, ",")).option("trace", a.Trace).flag("duration", a.Duration)
	if a.Findings > 0 {
		c.flag("findings", strconv.FormatUint(uint64(a.Findings), 10))
	}
	return a.finish(c)
}

type sourceArguments struct {
	Function    string `json:"function" jsonschema:"a regular expression for the function's name"`
	Run         string `json:"run,omitempty" jsonschema:"a stored run or a pprof file (default: the last run)"`
	SampleIndex string `json:"sample_index,omitempty" jsonschema:"alloc_space or alloc_objects, in place of CPU time"`
	common
}

func (a sourceArguments) command() *command {
	c := a.start("list").flag("sample_index", a.SampleIndex).operands(a.Function)
	if c.readsLastRun = a.Run == ""; !c.readsLastRun {
		c.operands(c.stored(a.Run))
	}
	return c
}

type explainArguments struct {
	Packages []string `json:"packages,omitempty" jsonschema:"Go packages, files or FILE:LINE (default .)"`
	Function string   `json:"function,omitempty" jsonschema:"only the functions that match this regular expression"`
	Kind     []string `json:"kind,omitempty" jsonschema:"only these kinds: escape, inline, no-inline, bounds-check, nil-check, copy"`
	Profile  string   `json:"profile,omitempty" jsonschema:"rank the decisions by their cost in this run, as profile returned it"`
	Layout   bool     `json:"layout,omitempty" jsonschema:"show the size and padding of structs instead"`
	Tags     string   `json:"tags,omitempty" jsonschema:"build tags, with commas between"`
	common
}

func (a explainArguments) command() *command {
	c := a.start("explain").flag("func", a.Function).flag("kind", strings.Join(a.Kind, ","))
	return c.flag("profile", c.stored(a.Profile)).flag("tests", "false").option("layout", a.Layout).flag("tags", a.Tags).packages(a.Packages)
}

type fixArguments struct {
	target
	Patch  string   `json:"patch,omitempty" jsonschema:"the text of a unified diff to judge, in place of whet's rewrites"`
	Accept []string `json:"accept,omitempty" jsonschema:"the ids of suggestions whose assumptions you have checked"`
	Write  bool     `json:"write,omitempty" jsonschema:"apply what is kept to the files"`
	Budget string   `json:"budget,omitempty" jsonschema:"time to aim for, such as 45s"`
	checking
	common
}

func (a fixArguments) command() *command {
	c := a.start("fix").flag("accept", strings.Join(a.Accept, ",")).option("write", a.Write).flag("budget", a.Budget)
	c.patch = a.Patch
	return a.finish(a.add(c))
}

type proveArguments struct {
	target
	Base   string `json:"base,omitempty" jsonschema:"the git revision to judge against (default HEAD)"`
	Each   bool   `json:"each,omitempty" jsonschema:"also say which of the changed functions paid"`
	Budget string `json:"budget,omitempty" jsonschema:"measuring time for each benchmark (default 5s)"`
	checking
	common
}

func (a proveArguments) command() *command {
	return a.finish(a.add(a.start("prove").flag("base", a.Base).option("each", a.Each).flag("budget", a.Budget)))
}

type extractArguments struct {
	Function string `json:"function" jsonschema:"the function, such as parse or Lexer.Next"`
	target
	Write bool `json:"write,omitempty" jsonschema:"save the benchmark and its testdata in the function's package"`
	common
}

func (a extractArguments) command() *command {
	return a.finish(a.start("extract").option("write", a.Write).operands(a.Function))
}

type benchArguments struct {
	selection
	Base   string `json:"base,omitempty" jsonschema:"a git revision to compare with, such as HEAD"`
	Budget string `json:"budget,omitempty" jsonschema:"measuring time for each benchmark, such as 5s"`
	common
}

func (a benchArguments) command() *command {
	return a.finish(a.start("bench").flag("base", a.Base).flag("budget", a.Budget))
}
