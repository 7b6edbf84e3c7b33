package gotool

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/whet/whet/internal/proc"
)

func TestTheMachinesFaultIsNoBuildError(t *testing.T) {
	for want, failure := range map[string]*proc.Failure{
		"the disk is full":   {Stderr: "# m\nlink: mapping output file failed: no space left on device"},
		"a build was killed": {Stderr: "m: /go/pkg/tool/compile: signal: killed"},
		"ended by signal 9":  {Exit: proc.Exit{Signal: syscall.SIGKILL}},
		"does not build":     {Stderr: "# m\n./a.go:1:1: undefined: x"},
	} {
		err := asBuildError("m", failure)
		if _, blamed := errors.AsType[*BuildError](err); blamed != (want == "does not build") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
