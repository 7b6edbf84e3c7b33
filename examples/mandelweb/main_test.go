package main

import (
	"bytes"
	"slices"
	"testing"
)

func TestFormsAgree(t *testing.T) {
	slow, fast := render(false), render(true)
	if !bytes.Equal(slow.Pix, fast.Pix) {
		t.Error("the fast form paints another image")
	}
	if slices.Min(slow.Pix) == slices.Max(slow.Pix) {
		t.Error("the image is blank")
	}
}
