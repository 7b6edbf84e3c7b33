package attribute

import (
	"testing"

	"github.com/whet/whet/internal/read/optlog"
)

func TestAnInlinedEscapeMustFitTheLine(t *testing.T) {
	for _, tt := range []struct {
		text, subject string
		want          bool
	}{
		{"seen := make(map[T]bool, n)", "make([]int, 0, n)", false},
		{"seen := make(map[T]bool, n)", "&Node{...}", false},
		{"seen := make(map[T]bool, n)", "make(map[int]bool, n)", true},
		{"out := make(Slice, 0, n)", "make([]int, 0, n)", true},
		{"return &Node{", "make([]int, 0, n)", false},
		{"return &Node{", "&Node{...}", true},
	} {
		if got := couldMake(tt.text, optlog.Decision{Subject: tt.subject}); got != tt.want {
			t.Errorf("%s from %s: %v", tt.subject, tt.text, got)
		}
	}
}
