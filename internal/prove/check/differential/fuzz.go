package differential

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// maxTemplates bounds the seeds of one package, each of which the fuzzer runs
// before it starts to mutate.
const maxTemplates = 400

// fuzz lets Go's fuzzer mutate the inputs that reached the change. It runs twice
// at once. The head's coverage leads to the new code's branches, and the base's
// to the special cases that the change dropped.
func (c *comparison) fuzz(ctx context.Context) error {
	byDir := map[string][]*explorer{}
	for _, e := range c.explored {
		if !e.done && e.reached > 0 && fuzzable(c.Head.Tool.Env) {
			byDir[e.entry.Catalog.Dir] = append(byDir[e.entry.Catalog.Dir], e)
		}
	}
	for _, dir := range c.change.Dirs {
		if explorers := byDir[dir]; explorers != nil {
			if err := c.fuzzPackage(ctx, explorers, max(time.Second, c.Budget/2/time.Duration(len(byDir)))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) fuzzPackage(ctx context.Context, explorers []*explorer, budget time.Duration) error {
	var templates []harness.Request
	var owners []*explorer
	for _, e := range explorers {
		for _, in := range e.generator.Corpus(maxTemplates / len(explorers)) {
			templates, owners = append(templates, harness.Request{Input: in, Internal: e.entry.Catalog.Internal()}), append(owners, e)
		}
	}
	if len(templates) == 0 {
		return nil
	}
	c.Progress.Step("fuzzing %s", explorers[0].entry.Func.Name)
	var tallies [2][]harness.Tally
	base, head := explorers[0].base, explorers[0].head
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { tallies[0], err = c.runFuzzer(groupCtx, head, base, templates, budget); return err })
	group.Go(func() (err error) { tallies[1], err = c.runFuzzer(groupCtx, base, head, templates, budget); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	for _, tally := range slices.Concat(tallies[:]...) {
		for hook, n := range tally.Entered {
			if known := c.evidence[c.hooks[hook]]; known != nil {
				known.calls.Fuzzed += n
			}
		}
		for _, suspect := range tally.Suspects {
			if e := owners[suspect.Template]; !e.done {
				err := e.try(ctx, []harness.Input{suspect.Input})
				if e.stop(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// runFuzzer fuzzes one version against the other, and returns what its workers did.
func (c *comparison) runFuzzer(ctx context.Context, fuzzed, peer *server, templates []harness.Request, budget time.Duration) ([]harness.Tally, error) {
	dir, err := os.MkdirTemp(filepath.Dir(fuzzed.binary), "fuzz")
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(templates); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, harness.TemplatesFile), data.Bytes(), 0o600); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, budget+startLimit)
	defer cancel()
	// It fails if an input ends a worker, which has then saved that input.
	_, _ = proc.Command{
		Path: fuzzed.binary, Dir: dir,
		Args: []string{
			"-test.run=^$", "-test.fuzz=^" + harness.FuzzTest + "$", "-test.fuzztime=" + budget.String(),
			"-test.fuzzcachedir=" + dir, "-test.fuzzminimizetime=0s", "-test.parallel=1",
		},
		Env: slices.Concat(fuzzed.env, []string{
			harness.EnvMode + "=" + harness.ModeFuzz, harness.EnvDir + "=" + dir, harness.EnvPeer + "=" + peer.binary,
			"TMPDIR=" + dir, // a fuzzer that is killed leaves the file that it shares with its worker
		}),
	}.Run(limited)
	return readAll[harness.Tally](dir, harness.TallyPrefix), context.Cause(ctx)
}
