package fix

import (
	"strings"
	"testing"

	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
)

// Every later whet must open what the first one stored.
func TestOpensFormat1(t *testing.T) {
	run, err := store.OpenRun("../../../cmd/whet/testdata/format1/runs/fix-words")
	if err != nil {
		t.Fatal(err)
	}
	var report Report
	if err := run.ReadJSON(ReportFile, &report); err != nil {
		t.Fatal(err)
	}
	if f := report.Fixes[0]; f.Rule != "bufferread" || f.Status != search.Kept || report.Confirmed[0].Time.Verdict != stats.Better {
		t.Errorf("got %+v, confirmed by %+v", f, report.Confirmed)
	}
	if patch, err := run.ReadFile(PatchFile); err != nil || string(patch) != report.Patch || !strings.Contains(report.Patch, "bufio.NewReader") {
		t.Errorf("the stored patch is %q, %v", patch, err)
	}
}
