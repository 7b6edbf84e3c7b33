package main

import (
	"slices"
	"testing"
)

func TestBothFormsFindThePrimes(t *testing.T) {
	slow, fast := chain(100), loop(100)
	if !slices.Equal(slow, fast) || fast[99] != 541 {
		t.Errorf("chain found %v\nloop found %v", slow, fast)
	}
}
