//go:build !linux

package proc

import "errors"

// Look fails: only Linux lets whet look into a process.
func Look(int) (Snapshot, error) {
	return Snapshot{}, errors.New("--pid works only on Linux; here, give \"whet run\" the main package, or the URL of the program's net/http/pprof")
}

// InForeground reports false, which has whet pass every signal on.
func InForeground() bool { return false }
