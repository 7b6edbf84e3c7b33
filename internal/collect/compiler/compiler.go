// Package compiler records the compiler's account of its optimisations, in the
// form that package optlog reads.
package compiler

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

// Options say how much to record. With none, a package that has not changed is
// not compiled again: the go command replays its messages from the build cache.
type Options struct {
	Tests    bool // include the packages' test files
	Assembly bool // add the generated code
	Copies   bool // add large copies; this compiles the packages every time
}

// Log returns the compiler's decisions for the packages that patterns match,
// as tool would build them. Code that does not compile gives a [*gotool.BuildError].
func Log(ctx context.Context, tool gotool.Tool, patterns []string, options Options) ([]byte, error) {
	// The cache holds messages with their paths made relative to whichever
	// directory first asked for them, so the directory must be part of its key.
	key := sha256.Sum256([]byte(tool.Dir))
	flags := fmt.Sprintf("-m=2 -d=ssa/check_bce/debug=1,nil -env=WHET_DIR=%x", key[:8])
	if options.Assembly {
		flags += " -S"
	}
	b := build{tool: tool, patterns: patterns, tests: options.Tests}
	if options.Copies {
		return b.logWithRecords(ctx, flags)
	}
	return b.log(ctx, withCompilerFlags(tool, flags))
}

type build struct {
	tool     gotool.Tool
	patterns []string
	tests    bool
}

// withCompilerFlags adds flags for the packages named on the command line. A
// later -gcflags replaces an earlier one, so they are added to each of the
// user's, but never for "all", which would compile the standard library again.
func withCompilerFlags(tool gotool.Tool, flags string) gotool.Tool {
	added := []string{"-gcflags=" + flags}
	for _, value := range tool.FlagValues("gcflags") {
		if rest, ok := strings.CutPrefix(value, "all="); ok {
			added, value = append(added, "-gcflags="+value), rest
		}
		added = append(added, "-gcflags="+strings.TrimSpace(value+" "+flags))
	}
	return tool.WithFlags(added...)
}

// log compiles with "go list -export", which unlike build and test links nothing.
func (b build) log(ctx context.Context, tool gotool.Tool) ([]byte, error) {
	cmd, done, err := tool.Invocation("list", slices.Concat([]string{
		"-e", "-export", "-deps", "-buildvcs=false", fmt.Sprintf("-test=%t", b.tests),
		"-json=ImportPath,Name,Dir,ForTest,DepOnly,GoFiles,CgoFiles,Error", "--",
	}, b.patterns)...)
	if err != nil {
		return nil, err
	}
	defer done()
	var listing bytes.Buffer
	var messages messageFilter
	cmd.Stdout, cmd.Stderr = &listing, &messages
	exit, err := cmd.Run(ctx)
	if err != nil {
		return nil, err
	}
	if exit.Status != 0 {
		return nil, b.failure((&proc.Failure{Exit: exit, Stderr: messages.kept.String()}).Error())
	}
	var packages []*gotool.Package
	for decoder := json.NewDecoder(&listing); decoder.More(); {
		p := new(gotool.Package)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		if p.Error != nil {
			return nil, b.failure(strings.TrimPrefix(p.Error.Pos+": "+p.Error.Err, ": "))
		}
		packages = append(packages, p)
	}
	return append(preamble(tool, packages), messages.kept.Bytes()...), nil
}

func (b build) failure(output string) error {
	return &gotool.BuildError{Target: strings.Join(b.patterns, " "), Output: strings.TrimSpace(output)}
}
