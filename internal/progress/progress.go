// Package progress is how long jobs say what they are doing.
package progress

// A Reporter is told what a job is doing.
type Reporter interface {
	// Step replaces the line that says what is going on now.
	Step(format string, args ...any)
	// Note adds a line that stays.
	Note(format string, args ...any)
}

// Discard is a Reporter that says nothing.
type Discard struct{}

// Step does nothing.
func (Discard) Step(string, ...any) {}

// Note does nothing.
func (Discard) Note(string, ...any) {}
