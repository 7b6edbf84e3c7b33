package benchmark

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/whet/whet/internal/gotool"
)

// Identity returns a text that two builds share only if they hold the
// same compiled code, whatever their layouts. It is "" if that is not known.
func (b *Build) Identity(ctx context.Context) string {
	if b.identify == nil {
		return ""
	}
	return b.identify(ctx)
}

// identify hashes what the compiler made of some packages, as go list names
// them, and of all that they import. Flags and files that made no difference to that do not count.
func identify(ctx context.Context, tool gotool.Tool, packages ...string) string {
	out, err := tool.Output(ctx, "list", append([]string{"-deps", "-export", "-f", "{{.BuildID}}"}, packages...)...)
	if err != nil {
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, tool.FlagValues("ldflags"))
	for id := range strings.FieldsSeq(string(out)) {
		fmt.Fprintln(hash, path.Base(id)) // a build ID is the hash of the inputs, a slash, and that of the output
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
