//go:build !linux || !(amd64 || arm64)

package perfevent

import "errors"

var errUnsupported = errors.New("a binary or a running process can be profiled only on Linux, on amd64 and arm64. " +
	"Here, give \"whet run\" the main package, or the URL of the program's net/http/pprof")

// A Sampler samples nothing on this system.
type Sampler struct{}

// Attach fails on this system.
func Attach(int, func(Sample)) (*Sampler, error) { return nil, errUnsupported }

// Descendants fails on this system.
func Descendants(int, func(Sample)) (*Sampler, error) { return nil, errUnsupported }

// Launch fails on this system, without calling start.
func Launch(func() error, func(Sample)) (*Sampler, error) { return nil, errUnsupported }

// Stop does nothing.
func (*Sampler) Stop() Result { return Result{} }
