package layout

import (
	"go/token"
	"go/types"
	"testing"
)

func TestFootprints(t *testing.T) {
	sizes := Sizes{types.SizesFor("gc", "amd64")}
	for text, want := range map[string][2]Footprint{ // as written, and in the best order
		"struct{ a bool; p *int; b bool }": {{24, 16, 24}, {16, 8, 16}},
		"struct{ n int64; end struct{} }":  {{16, 0, 16}, {8, 0, 8}},
		"struct{ n [128]int }":             {{1024, 0, 1024}, {1024, 0, 1024}},
		// The allocator's header pushes this into the next class.
		"struct{ n [127]int; p *int }": {{1024, 1024, 1152}, {1024, 8, 1152}},
		"struct{ b [40000]byte }":      {{40000, 0, 40960}, {40000, 0, 40960}},
	} {
		parsed, err := types.Eval(token.NewFileSet(), nil, token.NoPos, text)
		if err != nil {
			t.Fatal(err)
		}
		s := parsed.Type.(*types.Struct)
		if got := [2]Footprint{sizes.Footprint(s), sizes.Footprint(sizes.BestOrder(s))}; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
