//go:build go1.24

package harness

import (
	"sync"
	_ "unsafe" // for go:linkname
)

// The protobuf library varies the spaces in its text, JSON and errors by a hash
// of the executable, so that nobody relies on them. Any two builds may therefore
// differ, though each repeats itself. This is that hash, or in a program without
// the library, an unused variable.
//
//go:linkname protobufSeed google.golang.org/protobuf/internal/detrand.randSeed
var protobufSeed uint64

// fixProtobufSeed does what the library's own tests do. It must be called after
// the packages have initialised.
var fixProtobufSeed = sync.OnceFunc(func() { protobufSeed = 0 })
