package finding

import "slices"

// Warnings collects the doubts that arise in the parts of one job, each once.
type Warnings []Warning

// Add includes a warning with a formatted message.
func (w *Warnings) Add(kind, format string, args ...any) {
	w.Include(Warningf(kind, format, args...))
}

// Include adds those of the warnings that are new.
func (w *Warnings) Include(more ...Warning) {
	for _, warning := range more {
		if !slices.Contains(*w, warning) {
			*w = append(*w, warning)
		}
	}
}
