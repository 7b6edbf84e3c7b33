package fix

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/proc"
)

// The parts of a program's behaviour that are compared, besides the files that
// its arguments name.
const (
	partStatus = "exit status"
	partStdout = "standard output"
	partStderr = "standard error"
)

// A behaviour is what one run of a program did.
type behaviour struct {
	exit  proc.Exit
	parts map[string]*digest
}

// A digest stands for a stream of any length. Its start is kept for messages.
type digest struct {
	hash hash.Hash
	head []byte
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) Write(data []byte) (int, error) {
	const kept = 1 << 20
	d.head = append(d.head, data[:min(len(data), kept-len(d.head))]...)
	return d.hash.Write(data)
}

func (d *digest) equal(other *digest) bool {
	return d != nil && other != nil && bytes.Equal(d.hash.Sum(nil), other.hash.Sum(nil))
}

// observe runs a program once. Output goes through files, as it would with a
// shell's redirection: a pipe would make small writes several times slower.
func observe(ctx context.Context, cmd proc.Command, scratch string) (*behaviour, error) {
	stdout, err := os.CreateTemp(scratch, "stdout")
	if err != nil {
		return nil, err
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	b := &behaviour{parts: map[string]*digest{partStatus: newDigest(), partStderr: newDigest()}}
	cmd.Stdout, cmd.Stderr = stdout, b.parts[partStderr]

	before := namedFiles(cmd.Args)
	if b.exit, err = cmd.Run(ctx); err != nil {
		return nil, err
	}
	fmt.Fprint(b.parts[partStatus], b.exit.Status)
	if b.parts[partStdout], err = digestFile(stdout.Name()); err != nil {
		return nil, err
	}
	for name, modified := range namedFiles(cmd.Args) {
		if !modified.Equal(before[name]) {
			if b.parts["file "+name], err = digestFile(name); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

// namedFiles returns when each regular file that the arguments name, alone or
// as in -o=FILE, was last written.
func namedFiles(args []string) map[string]time.Time {
	files := make(map[string]time.Time)
	for _, arg := range args {
		_, value, _ := strings.Cut(arg, "=")
		for _, name := range []string{arg, value} {
			if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
				files[name] = info.ModTime()
			}
		}
	}
	return files
}

func digestFile(name string) (*digest, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	d := newDigest()
	_, err = io.Copy(d, f)
	return d, errors.Join(err, f.Close())
}

// differences returns the parts in which two runs differ, sorted.
func (b *behaviour) differences(other *behaviour) []string {
	all := maps.Clone(b.parts)
	maps.Copy(all, other.parts)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(part string) bool { return b.parts[part].equal(other.parts[part]) })
}

// explain says how a part of changed differs from that of b.
func (b *behaviour) explain(part string, changed *behaviour) string {
	was, now := b.parts[part], changed.parts[part]
	switch {
	case part == partStatus:
		return fmt.Sprintf("the program's exit status changes from %d to %d", b.exit.Status, changed.exit.Status)
	case was == nil || now == nil:
		return fmt.Sprintf("the program writes %s in only one of its forms", part)
	}
	wasLines, nowLines := bytes.SplitAfter(was.head, []byte("\n")), bytes.SplitAfter(now.head, []byte("\n"))
	for i := range min(len(wasLines), len(nowLines)) {
		if !bytes.Equal(wasLines[i], nowLines[i]) {
			return fmt.Sprintf("the program's %s changes: line %d was %q, and is %q", part, i+1, abridge(string(wasLines[i])), abridge(string(nowLines[i])))
		}
	}
	return fmt.Sprintf("the program's %s changes", part)
}
