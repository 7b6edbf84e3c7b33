//go:build go1.24 && !(linux && (amd64 || arm64))

package harness

// Elsewhere the analysis and the watchdog stand alone, and no write is made to fail.

func confine() {}

func failWrites(int) {}

func writesFail() bool { return false }
