package main

import (
	"net/http/httptest"
	"testing"
)

func TestBothFormsCountTheSame(t *testing.T) {
	server := httptest.NewServer(documents(0))
	defer server.Close()
	if slow, fast := oneAtATime(server.URL, 8), allAtOnce(server.URL, 8); slow != fast || slow == 0 {
		t.Errorf("counted %d one at a time and %d at once", slow, fast)
	}
}
