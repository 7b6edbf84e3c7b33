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

// A digest stands for a stream of any length. Its start is kept, to compare by line.
type digest struct {
	hash hash.Hash
	head []byte
}

const digestHead = 4 << 20

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) Write(data []byte) (int, error) {
	d.head = append(d.head, data[:min(len(data), digestHead-len(d.head))]...)
	return d.hash.Write(data)
}

// whole reports whether the stream was written, and all of it kept.
func (d *digest) whole() bool { return d != nil && len(d.head) < digestHead }

func (d *digest) lines() [][]byte { return slices.Collect(bytes.Lines(d.head)) }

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

// partsWith returns the parts that either of two runs has, sorted.
func (b *behaviour) partsWith(other *behaviour) []string {
	all := maps.Clone(b.parts)
	maps.Copy(all, other.parts)
	return slices.Sorted(maps.Keys(all))
}

// difference says how changed differs from b by more than the leeways allow. It
// returns "" if it does not.
func (b *behaviour) difference(changed *behaviour, leeways map[string]leeway) string {
	for _, part := range b.partsWith(changed) {
		was, now, l := b.parts[part], changed.parts[part], leeways[part]
		switch {
		case l.allows(was, now):
			continue
		case part == partStatus:
			return fmt.Sprintf("the program's exit status changes from %d to %d", b.exit.Status, changed.exit.Status)
		case was == nil || now == nil:
			return fmt.Sprintf("the program writes %s in only one of its forms", part)
		}
		reason := fmt.Sprintf("the program's %s changes", part)
		if lines := l.differing(was, now); len(lines) > 0 && !l.order {
			i := lines[0]
			reason += fmt.Sprintf(": line %d was %q, and is %q", i+1, abridge(string(was.lines()[i])), abridge(string(now.lines()[i])))
		}
		return reason
	}
	return ""
}
