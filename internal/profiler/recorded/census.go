package recorded

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A census is the number of goroutines from time to time, up to their dump.
type census struct {
	counts []count
	dumped int // how many of counts came by the time of the dump
}

type count struct {
	at         uint64 // on the runtime's clock
	goroutines int
}

func (c *census) add(r record) {
	if r.kind != protocol.Goroutines {
		return
	}
	if c.counts = append(c.counts, count{r.numbers[0], int(r.numbers[1])}); r.numbers[2] == 1 {
		c.dumped = len(c.counts)
	}
}

// remaining returns the dumped goroutines as a profile, or nil if there is no
// dump. Each has the label [execution.AgeLabel].
//
// A dump gives no ages, but the runtime numbers goroutines about in the order in
// which they start. So the k'th is taken to have started when the count last rose to k.
func (c *census) remaining(dir string) (*stacks.Profile, error) {
	dump, err := os.ReadFile(filepath.Join(dir, protocol.DumpFile))
	if errors.Is(err, fs.ErrNotExist) || c.dumped == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	type goroutine struct {
		id   uint64
		text []byte
	}
	var goroutines []goroutine
	for text := range bytes.SplitAfterSeq(dump, []byte("\n\n")) {
		g := goroutine{text: text}
		if _, err := fmt.Sscanf(string(text[:min(len(text), 40)]), "goroutine %d", &g.id); err == nil {
			goroutines = append(goroutines, g)
		}
	}
	slices.SortFunc(goroutines, func(a, b goroutine) int { return cmp.Compare(a.id, b.id) })

	var cohorts []*stacks.Profile
	end := c.counts[c.dumped-1].at
	for i := c.dumped - 1; len(goroutines) > 0; i-- {
		older := 0
		if i > 0 {
			older = min(c.counts[i-1].goroutines, len(goroutines))
		}
		var text bytes.Buffer
		for _, g := range goroutines[older:] {
			text.Write(g.text)
			text.WriteString("\n")
		}
		if goroutines = goroutines[:older]; text.Len() == 0 {
			continue
		}
		cohort, err := stacks.Read(&text)
		if err != nil { // it has only the end of a dump that was cut short
			continue
		}
		age := time.Duration(end - c.counts[i].at)
		cohorts = append(cohorts, cohort.WithLabel(stacks.Label{Key: execution.AgeLabel, Number: int64(age), Unit: "nanoseconds"}))
	}
	if len(cohorts) == 0 {
		return nil, nil
	}
	all, err := stacks.Merge(cohorts...)
	if err != nil {
		return nil, err
	}
	return all.Keep(negate(hasFrame(all, agent.Frame))), nil
}
