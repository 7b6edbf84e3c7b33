package main

import (
	"bytes"
	"testing"
)

func TestBothFormsKeepTheSameSlice(t *testing.T) {
	if slow, fast := longest(1000, false), longestFast(1000); !bytes.Equal(slow, fast) || len(slow) < maxLength/2 {
		t.Errorf("the slow form kept %d bytes and the fast form %d", len(slow), len(fast))
	}
}
