// Package godebug stands in for the standard library's internal one.
package godebug

import (
	"os"
	"strings"
)

type Setting struct{ prefix string }

func New(name string) *Setting { return &Setting{name + "="} }

func (s *Setting) Value() string {
	for setting := range strings.SplitSeq(os.Getenv("GODEBUG"), ",") {
		if value, ok := strings.CutPrefix(setting, s.prefix); ok {
			return value
		}
	}
	return ""
}

func (s *Setting) IncNonDefault() {}
