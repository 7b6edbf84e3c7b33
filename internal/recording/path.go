package recording

import "github.com/whet/whet/internal/read/stacks"

// Path returns where a frame's file is, without reading it. For a file that is
// not the user's, that is the name in the profile.
func (r *Recording) Path(f stacks.Frame) string {
	if r.Run != nil {
		if s, ok := r.Run.Sources[f.File]; ok {
			return s.Path
		}
	}
	return f.File
}
