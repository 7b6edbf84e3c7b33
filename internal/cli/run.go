package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/read/executable"
	"github.com/whet/whet/internal/store"
)

func (a *app) runCommand() *cobra.Command {
	var (
		target targetFlags
		server serverFlags
		req    profiler.Request
		limit  uint
	)
	cmd := &cobra.Command{
		Use:   "run {PKG | BINARY | --pid PID | --bench REGEX [PKG...] | --test REGEX [PKG...] | URL...} [-- ARGS]",
		Short: "Run a program, benchmarks or tests, and say which lines cost and why",
		Long: `Run builds the target with a profiling agent, without touching its source, runs
it once, stores what was recorded, and diagnoses it. The program keeps its
input, output and exit status. Stop a server with Ctrl-C or --duration.

On Linux, a BINARY or a running process is sampled from outside, with no rebuild
or restart. So are the programs that a target starts.`,
		Example: `  whet run ./cmd/app -- input.txt
  whet run --duration 30s --profile mutex,block ./cmd/server
  whet run ./cmd/server --load http://localhost:8080/ -- -addr :8080
  whet run --pid 4242 --duration 30s
  whet run --pid 4242 --profile holders    what keeps its heap alive?
  whet run ./bin/app -- input.txt
  whet run http://localhost:6060    a running server, through net/http/pprof
  whet run --bench Parse ./...`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.ArgsLenAtDash() < 0 && !cmd.Flags().Changed("pid") && slices.ContainsFunc(args, endpoint.IsURL) {
				return a.runRemote(cmd, args, &server, req, int(limit))
			}
			if err := chooseTarget(cmd, args, &target, &req); err != nil {
				return err
			}
			if req.Load, err = server.planOf(req.Target, cmp.Or(req.Duration, 5*time.Second)); err != nil {
				return err
			}
			s, err := store.Open()
			if err != nil {
				return err
			}
			req.Stdin, req.Stdout, req.Stderr, req.Progress = a.stdin, a.programOutput(), a.stderr, a.progress
			report, err := inspect.Run(cmd.Context(), s, req, int(limit))
			if err != nil {
				return err
			}
			if !a.json {
				a.progress.Clear()
				a.out.Printf("\n") // after the program's own output
			}
			if err := a.showReport(report); err != nil || report.Status == 0 {
				return err
			}
			return exitStatus(report.Status)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&req.PID, "pid", 0, "sample the running process with this `id`, and its descendants (Linux)")
	flags.StringSliceVar(&req.Profiles, "profile", nil, "record these further `kinds`: "+strings.Join(profiler.Kinds()[2:], ", ")+" (allocs records every allocation; holders says what keeps the heap alive)")
	flags.BoolVar(&req.Trace, "trace", false, "record an execution trace in place of the CPU and memory profiles")
	flags.DurationVar(&req.Duration, "duration", 0, "stop the program after this `time`, as Ctrl-C would; or record a process or a URL for so long (default 10s)")
	flags.StringVar(&req.BenchTime, "benchtime", "", "run each benchmark for this `time`, or Nx iterations (default: a share of 20s)")
	flags.StringVar(&req.Name, "save", "", "keep the run under this `name`, so that it is never pruned")
	findingsFlag(cmd, &limit)
	server.register(cmd)
	target.register(cmd)
	offer(cmd, "profile", profiler.Kinds()...)
	return cmd
}

// chooseTarget says in req what is to be recorded. A process or a binary needs no go command.
func chooseTarget(cmd *cobra.Command, args []string, flags *targetFlags, req *profiler.Request) (err error) {
	named := args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		named = args[:dash]
	}
	switch {
	case req.Duration < 0:
		return errors.New("--duration must not be negative")
	case cmd.Flags().Changed("pid"):
		if req.PID <= 0 {
			return errors.New("--pid needs a process's id, which is above 0")
		}
		if len(args) > 0 || flags.bench != "" || flags.test != "" {
			return errors.New("--pid names the target, so give no package, URL, arguments, --bench or --test")
		}
	case len(named) > 0 && executable.Is(named[0]):
		if len(named) > 1 {
			return fmt.Errorf("put -- before the program's arguments: %s -- %s", named[0], strings.Join(named[1:], " "))
		}
		if flags.bench != "" && flags.test != "" {
			return errors.New("give --bench or --test, not both")
		}
		req.Binary, req.Target = named[0], gotool.Target{Patterns: named, Args: args[1:], Bench: flags.bench, Test: flags.test}
	default:
		req.Target, req.Tool, err = flags.target(cmd, args)
		return err
	}
	if len(flags.args) > 0 {
		return errors.New("this target is already built, so build flags have no effect; leave them out, or name its main package")
	}
	return nil
}
