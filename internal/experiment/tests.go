package experiment

import (
	"fmt"
	"slices"

	"github.com/whet/whet/internal/proc"
)

// newTestsSubject times whole runs of a test binary. Tests need not bear being
// repeated in one process, and their set-up is part of what people wait for.
func newTestsSubject(b Benchmark, t *trial) *commandSubject {
	s := &commandSubject{trial: t}
	for _, side := range b.Sides {
		args := slices.Concat(side.Build.Args, side.Args, []string{"-test.run=" + b.Tests, "-test.count=1"})
		if b.Procs > 0 {
			args = append(args, fmt.Sprint("-test.cpu=", b.Procs))
		}
		s.commands = append(s.commands, Command{
			Label: side.Label, Build: side.Build, FailsOnStdout: true,
			Command: proc.Command{Args: args, Dir: side.Build.Dir, Env: side.Env},
		})
	}
	return s
}
