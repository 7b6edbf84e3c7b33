package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/whet/whet/internal/latency"
)

// A field that a stored run holds must not be renamed or dropped.
func TestFormat1Load(t *testing.T) {
	file, err := os.Open("testdata/format1/runs/load-trivial/" + latency.File)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	var r latency.Result
	if err := decoder.Decode(&r); err != nil || r.Requests != 500 || r.Latency.P99 <= r.Service.P99 || len(r.Series) != 100 || r.Checks[0].Passed {
		t.Errorf("%+v, %v", r, err)
	}
}
