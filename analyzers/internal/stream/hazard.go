package stream

import (
	"go/ast"

	"github.com/whet/whet/internal/effects"
)

// The effects by which code could notice, or lose, bytes that wait in a buffer.
const (
	// Observes holds those that touch other files, wait, tell another goroutine, or are unknown.
	Observes = effects.System | effects.Spawns | effects.Blocks | effects.Syncs | effects.Unknown
	// Hazards adds ending the process. A panic is none, since it runs a deferred flush.
	Hazards = Observes | effects.Exits
)

// Interrupted reports whether the process may end, other than by a signal or a
// crash, while the function that makes a call is still running.
func (p *Program) Interrupted(call *ast.CallExpr) bool {
	// go func() { <-stop; os.Exit(1) }()
	if p.Effects.Anywhere()&effects.ExitsLater != 0 {
		return true
	}
	// go search(); select { case <-done: case <-time.After(limit): }
	if p.Effects.Concurrent(call) {
		return true
	}
	// Either of those, in a package that imports this one.
	return p.Types.Name() != "main" && p.ImportersStartGoroutines()
}

// Sequential reports whether the package shows no sign of running its code on
// several goroutines: not by itself, in a server, or in parallel tests.
func (p *Program) Sequential() bool {
	return p.Effects.Anywhere()&effects.Spawns == 0 && !p.Unseen("Parallel")
}
