package proc

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestTheBrowserOutlivesWhet(t *testing.T) {
	// Like xdg-open, this starts the browser and ends. The browser lasts until
	// the test writes to it, and then answers.
	dir := t.TempDir()
	in, out, opener := filepath.Join(dir, "in"), filepath.Join(dir, "out"), filepath.Join(dir, "opener")
	if _, err := (Command{Path: "mkfifo", Args: []string{in, out}}).Output(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(opener, []byte("#!/bin/sh\n(read line <"+in+"; echo \"$line $1\") >"+out+" &\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	input, err := os.OpenFile(in, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	t.Setenv("BROWSER", opener)

	killAll := AdoptOrphans()
	if err := Browse("http://localhost/?a&b"); err != nil {
		t.Fatal(err)
	}
	output, err := os.Open(out) // which waits for the browser to start
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	killAll()

	_, _ = input.WriteString("showing\n")
	if answer, _ := io.ReadAll(output); string(answer) != "showing http://localhost/?a&b\n" {
		t.Errorf("the browser answered %q", answer)
	}
}
