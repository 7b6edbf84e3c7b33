package profiler

import (
	"maps"
	"path"
	"testing"

	"github.com/whet/whet/internal/read/execution"
)

func TestPackageVariablesKeepTheirFiles(t *testing.T) {
	t.Parallel()
	allocs := record(t, Request{Tool: module(t, "variables", nil)}).mustSucceed().profile(execution.Allocs)
	got := map[string]int64{}
	for s := range allocs.Samples() {
		for _, id := range s.Stack {
			if f := allocs.Frame(id); f.Function == "main.init" && f.Line == 3 {
				got[path.Base(f.File)] += s.Values[allocs.TypeIndex("alloc_space")]
			}
		}
	}
	if want := map[string]int64{"a.go": 8 << 20, "b.go": 16 << 20}; !maps.Equal(got, want) {
		t.Errorf("line 3 allocated %v, want %v", got, want)
	}
}
