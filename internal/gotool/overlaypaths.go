package gotool

import "regexp"

// WithoutOverlayPaths shortens the temporary names by which the compiler knows
// overlaid files, in one of its messages, to the base names of the user's.
func WithoutOverlayPaths(message string) string {
	return regexp.MustCompile(`(^[^:]*|\S*)whet-[\w-]+[/\\]\d+_`).ReplaceAllString(message, "")
}
