package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/stacks"
)

// A frameSet says for each frame of a profile whether it is a member.
type frameSet []bool

func newFrameSet(p *stacks.Profile, member func(stacks.Frame) bool) frameSet {
	set := make(frameSet, len(p.Frames()))
	for id, f := range p.Frames() {
		set[id] = member(f)
	}
	return set
}

func (s frameSet) has(id stacks.FrameID) bool { return s[id] }

// An edit gives a sample's new stack, and whether to keep the sample.
type edit func(stack []stacks.FrameID) ([]stacks.FrameID, bool)

func (v *View) apply(e edit) {
	v.Profile = v.Profile.Restack(func(s stacks.Sample) ([]stacks.FrameID, bool) { return e(s.Stack) })
}

// filter applies the options in pprof's order, on which the figures depend.
func (v *View) filter(o Options) error {
	for _, f := range []struct {
		name, pattern string
		edit          func(frameSet) edit
	}{
		{"focus", o.Focus, focus},
		{"ignore", o.Ignore, ignore},
		{"hide", o.Hide, func(s frameSet) edit { return only(s, false) }},
		{"show", o.Show, func(s frameSet) edit { return only(s, true) }},
		{"show_from", o.ShowFrom, v.showFrom},
	} {
		if f.pattern == "" {
			continue
		}
		matches, err := Matcher(f.pattern)
		if err != nil {
			return fmt.Errorf("--%s: %w", f.name, err)
		}
		set := newFrameSet(v.Profile, func(frame stacks.Frame) bool {
			return matches(frame.Function) || matches(frame.File) || frame.Mapping != nil && matches(frame.Mapping.File)
		})
		if !slices.Contains(set, true) {
			v.Unmatched = append(v.Unmatched, f.name)
		}
		v.apply(f.edit(set))
	}
	if err := v.filterLabels("tagfocus", o.TagFocus, true); err != nil {
		return err
	}
	if err := v.filterLabels("tagignore", o.TagIgnore, false); err != nil {
		return err
	}
	if o.NoInlines {
		v.apply(v.perLocation(func(frames []stacks.FrameID) []stacks.FrameID { return frames[len(frames)-1:] }))
	}
	if o.Own != nil {
		own := newFrameSet(v.Profile, o.Own)
		if !slices.Contains(own, true) {
			v.Unmatched = append(v.Unmatched, "own")
		}
		v.apply(chargeToOwn(v.Profile, own))
	}
	return nil
}

// Matcher compiles a regular expression into a test that remembers its
// answers, since many frames share each name.
func Matcher(pattern string) (func(string) bool, error) {
	compiled, err := regexp.Compile(quotePasted(pattern))
	if err != nil {
		return nil, fmt.Errorf("%w; to match the text as it stands, write '%s'", err, regexp.QuoteMeta(pattern))
	}
	answers := map[string]bool{}
	return func(name string) bool {
		answer, known := answers[name]
		if !known {
			answer = compiled.MatchString(name)
			answers[name] = answer
		}
		return answer
	}, nil
}

// quotePasted turns a name that was pasted from a table into the regular
// expression for it, and returns any other pattern as it is. A table writes
// long type arguments as "[...]".
func quotePasted(pattern string) string {
	pasted := slices.ContainsFunc([]string{"[...]", "[go.shape.", ".(*"}, func(sign string) bool {
		before, _, found := strings.Cut(pattern, sign)
		return found && !strings.Contains(before, `\`)
	})
	if !pasted {
		return pattern
	}
	return strings.NewReplacer(`\[\.\.\.\]`, `\[.*\]`, `\|`, `|`, `\^`, `^`, `\$`, `$`).Replace(regexp.QuoteMeta(pattern))
}

func focus(set frameSet) edit {
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		return stack, slices.ContainsFunc(stack, set.has)
	}
}

func ignore(set frameSet) edit {
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		return stack, !slices.ContainsFunc(stack, set.has)
	}
}

// only keeps the frames that are in the set, or those that are not.
func only(set frameSet, member bool) edit {
	var kept []stacks.FrameID
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		kept = kept[:0]
		for _, id := range stack {
			if set[id] == member {
				kept = append(kept, id)
			}
		}
		return kept, len(kept) > 0
	}
}

// showFrom drops the callers of the outermost match. Like pprof, it also drops
// the function into which any other match is inlined.
func (v *View) showFrom(set frameSet) edit {
	trim := v.perLocation(func(frames []stacks.FrameID) []stacks.FrameID {
		if i := lastIndex(frames, set); i >= 0 {
			return frames[:i+1]
		}
		return frames
	})
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		i := lastIndex(stack, set)
		stack, _ = trim(stack[:i+1])
		return stack, i >= 0
	}
}

func lastIndex(stack []stacks.FrameID, set frameSet) int {
	i := len(stack) - 1
	for i >= 0 && !set[stack[i]] {
		i--
	}
	return i
}

// perLocation edits each run of frames that stands for one instruction.
func (v *View) perLocation(trim func([]stacks.FrameID) []stacks.FrameID) edit {
	var kept []stacks.FrameID
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		kept = kept[:0]
		for len(stack) > 0 {
			n := v.Profile.LocationLen(stack)
			kept, stack = append(kept, trim(stack[:n])...), stack[n:]
		}
		return kept, true
	}
}

// chargeToOwn keeps the user's frames. A stack that has none, such as the
// collector's, is reduced to the function that its goroutine runs, so that no
// cost goes missing.
func chargeToOwn(p *stacks.Profile, own frameSet) edit {
	onlyOwn := only(own, true)
	scaffolding := newFrameSet(p, func(f stacks.Frame) bool {
		return slices.Contains([]string{"runtime.goexit", "runtime.systemstack", "runtime.mcall", "runtime.morestack"}, f.Function)
	})
	return func(stack []stacks.FrameID) ([]stacks.FrameID, bool) {
		if kept, ok := onlyOwn(stack); ok || len(stack) == 0 {
			return kept, true
		}
		root := len(stack) - 1
		for root > 0 && scaffolding[stack[root]] {
			root--
		}
		return stack[root : root+1], true
	}
}
