//go:build go1.21

// Package early starts CPU sampling before other packages initialise, which it
// can do because it waits for no import but the runtime. The runtime holds the
// samples until the session starts to read them.
package early

// Rate is in samples a second. Linux samples no faster than its clock ticks,
// which is 250 times a second on most distributions.
const Rate = 250
