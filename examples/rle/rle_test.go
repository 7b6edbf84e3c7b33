package main

import (
	"bytes"
	"testing"
)

func TestBothFormsEncodeAlike(t *testing.T) {
	data := append(bytes.Repeat([]byte{'-'}, 300), generate(5000)...)
	slow, err := roundTrip(t.TempDir(), data, false)
	if err != nil {
		t.Fatal(err)
	}
	fast, err := roundTrip(t.TempDir(), data, true)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(slow, fast) || !bytes.HasPrefix(slow, []byte{255, '-', 45, '-'}) {
		t.Errorf("the slow form starts %v and the fast form %v", slow[:8], fast[:8])
	}
}
