package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
)

// A whet is a fresh build with a store of its own, at work on one example.
type whet struct {
	dir, root, example string
}

func setUp() (w whet, err error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return w, fmt.Errorf("run this in a clone of whet: %w", err)
	}
	w.root = strings.TrimSpace(string(root))
	if w.dir, err = os.MkdirTemp("", "casebook"); err != nil {
		return w, err
	}
	return w, w.build("cmd/whet")
}

func (w whet) binary(name string) string { return filepath.Join(w.dir, gotool.Executable(name)) }

// build puts a program where the commands of [whet.ask] find it by name.
func (w whet) build(pkg string) error {
	if out, err := exec.Command("go", "build", "-C", w.root, "-o", w.binary(filepath.Base(pkg)), "./"+pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// ask runs a command, given as words, and any further arguments, given whole.
func (w whet) ask(command string, more ...string) (a answer, err error) {
	log.Printf("%s: whet %s", w.example, command)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return a, err
	}
	listener.Close()
	words := strings.Fields(strings.ReplaceAll(command, "$ADDR", listener.Addr().String()))

	var stderr bytes.Buffer
	cmd := exec.Command(w.binary("whet"), slices.Concat(words[:1], []string{"--json"}, words[1:], more)...)
	cmd.Dir, cmd.Stderr = filepath.Join(w.root, "examples", w.example), &stderr
	cmd.Env = append(os.Environ(), "WHET_HOME="+filepath.Join(w.dir, "home"), "PATH="+w.dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.Output()
	const findings = 1 // as whet vet exits
	if err != nil && cmd.ProcessState.ExitCode() != findings {
		return a, fmt.Errorf("whet %s: %w\n%s", command, err, &stderr)
	}
	return a, json.Unmarshal(out, &a)
}
