package workload

import (
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
)

// A Content stands for a stream or a file of any length.
type Content struct {
	Start []byte // as much as is kept, to compare by line
	Size  int64
	Last  byte

	hash hash.Hash
	keep int
}

// keptBytes bounds what is kept of one stream, and of a run's files together.
const keptBytes = 16 << 20

func newContent(keep int) *Content { return &Content{hash: sha256.New(), keep: keep} }

// ContentOf returns the content that holds text.
func ContentOf(text string) *Content {
	c := newContent(keptBytes)
	_, _ = io.WriteString(c, text) // it cannot fail
	return c
}

func (c *Content) Write(data []byte) (int, error) {
	if len(data) > 0 {
		c.Size, c.Last = c.Size+int64(len(data)), data[len(data)-1]
	}
	c.Start = append(c.Start, data[:min(len(data), c.keep-len(c.Start))]...)
	return c.hash.Write(data)
}

// Whole reports whether Start holds all of it.
func (c *Content) Whole() bool { return int64(len(c.Start)) == c.Size }

// Equal reports whether two contents are the same bytes.
func (c *Content) Equal(other *Content) bool {
	return string(c.hash.Sum(nil)) == string(other.hash.Sum(nil))
}

func readContent(name string, keep int) (*Content, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	c := newContent(keep)
	_, err = io.Copy(c, f)
	return c, errors.Join(err, f.Close())
}
