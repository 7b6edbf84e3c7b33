package verdicts

import (
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
)

const neighbourVariable = "VERDICTS_NEIGHBOUR"

func TestMain(m *testing.M) {
	if os.Getenv(neighbourVariable) == "" {
		m.Run()
		return
	}
	for range runtime.NumCPU() - 1 {
		go burst()
	}
	burst()
}

// startNeighbour keeps every core busy half of the time, until b ends.
func startNeighbour(b *testing.B) {
	self, err := os.Executable()
	must(b, err)
	process, err := proc.Command{Path: self, Env: []string{neighbourVariable + "=1"}}.Start(b.Context())
	must(b, err)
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
