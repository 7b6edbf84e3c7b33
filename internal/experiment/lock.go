package experiment

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// nested is set for measured commands. One that is itself whet already has the
// machine, and must not wait for its parent.
const nested = "WHET_MEASURING"

type holdingKey struct{}

// TakeTurn waits until no other whet on this machine is measuring, and keeps
// the others waiting until release is called. It calls waiting if it has to
// wait. Experiments take their own turn, unless they are given the returned
// context: a caller uses that to cover its builds too.
func TakeTurn(ctx context.Context, waiting func()) (_ context.Context, release func(), err error) {
	if ctx.Value(holdingKey{}) != nil || os.Getenv(nested) != "" {
		return ctx, func() {}, nil
	}
	locked := make(chan func(), 1)
	go func() { locked <- lock(filepath.Join(os.TempDir(), "whet.lock")) }()
	patience := time.After(200 * time.Millisecond)
	for {
		select {
		case release := <-locked:
			return context.WithValue(ctx, holdingKey{}, true), release, nil
		case <-patience:
			waiting()
		case <-ctx.Done():
			go func() { (<-locked)() }()
			return ctx, nil, context.Cause(ctx)
		}
	}
}

// lock takes a lock that the system frees if whet dies. Where the file
// cannot be locked, measuring goes on: a second whet is then one more
// source of noise, which pairing copes with.
func lock(path string) (release func()) {
	file, err := lockedfile.OpenFile(path, os.O_RDWR, 0)
	if os.IsNotExist(err) {
		if file, err = lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666); err == nil {
			_ = file.Chmod(0o666) // for other users, whatever the umask
		}
	}
	if err != nil {
		return func() {}
	}
	return func() { _ = file.Close() }
}
