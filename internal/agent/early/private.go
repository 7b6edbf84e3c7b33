//go:build go1.26 && !go1.28 && !whetpublic

package early

import "runtime"

func init() { runtime.SetCPUProfileRate(Rate) }
