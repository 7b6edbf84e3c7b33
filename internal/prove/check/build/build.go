// Package build is the check that a change compiles.
package build

import (
	"errors"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
)

// Compile is the cause of a failure to load, compile or link.
const Compile check.Cause = "compile"

// Result returns what the outcome of building a change says of it. An error
// that is not the code's fault is returned as it is.
func Result(err error) (check.Result, error) {
	if failure, ok := errors.AsType[*gotool.BuildError](err); ok {
		return check.Result{Kind: check.Build, Status: check.Failed, Cause: Compile, Output: gotool.WithoutOverlayPaths(failure.Output)}, nil
	}
	return check.Result{Kind: check.Build, Status: check.Passed}, err
}
