package main

import (
	"bytes"
	"image"
	"slices"
	"testing"
)

func TestEveryModePaintsTheSameImage(t *testing.T) {
	bounds := image.Rect(0, 0, 48, 48)
	want := image.NewGray(bounds)
	sequential(want)
	if slices.Max(want.Pix) == 0 {
		t.Fatal("the image is blank")
	}
	for name, render := range modes {
		got := image.NewGray(bounds)
		if render(got); !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("mode %s paints another image", name)
		}
	}
}
