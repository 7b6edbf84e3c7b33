package propose

import (
	"slices"
	"testing"
)

func TestALongFunctionIsShownAroundEachCostlyLine(t *testing.T) {
	lines := make([]CostedLine, 200)
	for i := range lines {
		lines[i].Line = 1 + i
	}
	lines[49].Share, lines[197].Share = 0.1, 0.3
	var got []int
	for _, l := range aroundCostliest(lines) {
		got = append(got, l.Line)
	}
	want := []int{1, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 193, 194, 195, 196, 197, 198, 199, 200}
	if !slices.Equal(got, want) {
		t.Errorf("shows the lines %v, want %v", got, want)
	}
}
