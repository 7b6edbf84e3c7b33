package main

import (
	"bufio"
	"errors"
	"io"
	"os"
)

// buffered returns a function that converts one file to another, with a buffer
// on each side of convert.
func buffered(convert func(io.Writer, io.Reader) error) func(to, from string) error {
	return func(to, from string) error {
		in, err := os.Open(from)
		if err != nil {
			return err
		}
		defer in.Close()
		out, err := os.Create(to)
		if err != nil {
			return err
		}
		w := bufio.NewWriter(out)
		return errors.Join(convert(w, bufio.NewReader(in)), w.Flush(), out.Close())
	}
}
