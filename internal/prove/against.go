package prove

import (
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/version"
)

// Against returns a prover that judges further changes against a base which p has
// found to behave as its own. The two share the workload and what is known of the
// tests and the output, so p must be prepared, and only p is closed.
func (p *Prover) Against(base *version.Version, tolerance differential.Tolerance) *Prover {
	suite := *p.suite
	next := &Prover{Workload: p.Workload, Workspace: p.Workspace, opts: p.opts, suite: &suite, original: p.original, output: p.output, tolerance: tolerance}
	next.opts.Base, suite.Base, next.standIns = base, base, p.standIns
	return next
}
