//go:build go1.21 && (!go1.26 || go1.28 || whetpublic)

package session

import (
	"io"
	"runtime/pprof"
)

const limited = true

func atExit(func()) {}

func startCPU(w io.Writer) bool { return pprof.StartCPUProfile(w) == nil }
