package stacks

import (
	"regexp"
	"strings"
)

// dropFrames obeys a profile's own drop_frames and keep_frames, by which C++
// and Java profilers hide their allocators: a stack ends just above its
// outermost frame that matches. Like pprof, it ignores a pattern that is invalid.
func dropFrames(p *Profile, drop, keep string) *Profile {
	if drop == "" {
		return p
	}
	dropPattern, dropErr := regexp.Compile("^(" + drop + ")$")
	keepPattern, keepErr := regexp.Compile("^(" + keep + ")$")
	if dropErr != nil || keepErr != nil {
		return p
	}
	dropped := make([]bool, len(p.frames))
	for id, f := range p.frames {
		name := withoutParameters(f.Function)
		dropped[id] = name != "" && dropPattern.MatchString(name) && !keepPattern.MatchString(name)
	}
	return p.Restack(func(s Sample) ([]FrameID, bool) {
		// Matches at the very root are spared, or no stack would be left.
		i := len(s.Stack) - 1
		for i >= 0 && dropped[s.Stack[i]] {
			i--
		}
		for i >= 0 && !dropped[s.Stack[i]] {
			i--
		}
		return s.Stack[i+1:], true
	})
}

// withoutParameters cuts a C++ name at the bracket that opens its parameters.
func withoutParameters(name string) string {
	name = strings.TrimPrefix(name, ".")
	for i, c := range name {
		if c == '(' && !strings.HasPrefix(name[i:], "(anonymous namespace)") && !strings.HasSuffix(name[:i], "operator") {
			return name[:i]
		}
	}
	return name
}
