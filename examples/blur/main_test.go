package main

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func TestBothFormsWriteTheBlurredPixels(t *testing.T) {
	src := noise(32)
	want := blur(src)
	if spread := func(pix []byte) byte { return slices.Max(pix) - slices.Min(pix) }; spread(want.Pix) >= spread(src.Pix) {
		t.Error("the blur did not smooth the noise")
	}
	for _, fast := range []bool{false, true} {
		var file bytes.Buffer
		if err := write(&file, want, fast); err != nil {
			t.Fatal(err)
		}
		got, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(got.(*image.Gray).Pix, want.Pix) {
			t.Errorf("fast=%v: the file holds other pixels", fast)
		}
	}
}
