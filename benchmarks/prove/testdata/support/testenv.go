// Package testenv stands in for the standard library's internal one.
package testenv

import (
	"os/exec"
	"testing"
)

func OptimizationOff() bool { return false }

func SkipIfOptimizationOff(testing.TB) {}

func MustHaveExec(testing.TB) {}

func Command(_ testing.TB, name string, args ...string) *exec.Cmd { return exec.Command(name, args...) }
