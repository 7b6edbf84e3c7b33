package render

import (
	"fmt"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/unit"
)

// executionClause says what a differential, race or coverage check found.
func executionClause(r check.Result) string {
	switch r.Cause {
	case coverage.NotRun:
		return fmt.Sprintf("no test or compared run executes %s; add a test that does", places(r.Lines))
	case coverage.NotBuilt:
		return fmt.Sprintf("this build leaves out %s; prove that change with the tags, on the system or in the module that builds it", places(r.Lines))
	case coverage.NotGo:
		return fmt.Sprintf("whet cannot see what runs of the change to %s, which is not Go code", places(r.Lines))
	}
	return fmt.Sprintf("every changed line ran in a comparison (%s)", unit.Count(len(r.Covered)))
}
