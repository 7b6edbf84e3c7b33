// Package neighbour makes the machine noisy for a trial.
package neighbour

import (
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
)

const variable = "WHET_NEIGHBOUR"

// Main must be the TestMain of a package that calls [Start].
func Main(m *testing.M) {
	if os.Getenv(variable) == "" {
		m.Run()
		return
	}
	for range runtime.NumCPU() - 1 {
		go burst()
	}
	burst()
}

// Start keeps every core busy half of the time, until b ends.
func Start(b *testing.B) {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	process, err := proc.Command{Path: self, Env: []string{variable + "=1"}}.Start(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = process.Wait() }) // it ends by being killed
}

// burst alternates between sweeping the caches and sleeping, each for 10 to 300 ms.
func burst() {
	memory := make([]byte, 8<<20)
	spell := func() time.Duration { return 10*time.Millisecond + rand.N(290*time.Millisecond) }
	for {
		for end := time.Now().Add(spell()); time.Now().Before(end); {
			for i := 0; i < len(memory); i += 64 {
				memory[i]++
			}
		}
		time.Sleep(spell())
	}
}
