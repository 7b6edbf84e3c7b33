//go:build go1.24

package harness

// This file holds the state of the process that the harness is linked into.

import (
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"sync"
)

var (
	mode    = os.Getenv(EnvMode)
	aliases = strings.FieldsFunc(os.Getenv(EnvAliases), func(r rune) bool { return r == '\n' })

	lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.go:\d+`) })
	// os.CreateTemp and t.TempDir add a random number to a name.
	temporaryName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\D)\d{6,10}`) })

	// The real streams, which carry the protocol.
	requests, replies = os.Stdin, os.Stdout
	standardStreams   []*stream
)

// This runs before the user's package initialises, so that a variable such as
// "var out = os.Stdout" gets the replacement.
func init() {
	if recording {
		aliases = append(aliases, os.TempDir(), "$TMPDIR")
	}
	if mode == ModeServe || mode == ModeServeRace || isFuzzWorker() {
		os.Stdin, _ = os.Open(os.DevNull)
		os.Stdout, os.Stderr = newStream("standard output"), newStream("standard error")
		log.SetOutput(os.Stderr)
		log.SetFlags(0) // the time of day is not behaviour
	}
}

// A stream stands in for standard output or standard error.
type stream struct {
	name string
	file *os.File
}

func newStream(name string) *os.File {
	file, err := os.CreateTemp(os.Getenv(EnvDir), "stream")
	if err != nil {
		panic(err)
	}
	standardStreams = append(standardStreams, &stream{name, file})
	return file
}

// take returns what was printed since the last call.
func (s *stream) take() string {
	const most = 1 << 20
	size, _ := s.file.Seek(0, io.SeekCurrent)
	if size == 0 {
		return ""
	}
	printed := make([]byte, min(size, most))
	n, _ := s.file.ReadAt(printed, 0)
	_, _ = s.file.Seek(0, io.SeekStart) // the next output overwrites this
	return string(printed[:n])
}
