package cost

import (
	"cmp"
	"fmt"
)

// An advice is one change to make, with what it can break. It must be true of
// today's Go: defer is cheap outside loops, m[string(b)] does not copy, and a pool
// wants pointers.
type advice struct {
	remedy   string // names the change in the JSON output
	variable string // what it applies to, as the source spells it; empty if that is not known
	text     string
}

func advise(remedy, format string, args ...any) advice {
	return advice{remedy: remedy, text: fmt.Sprintf(format, args...)}
}

// adviseOn is for a change to a variable. The format's first argument is its name,
// or the stand-in if it has none.
func adviseOn(remedy, variable, standIn, format string, args ...any) advice {
	return advice{remedy, variable, fmt.Sprintf(format, append([]any{cmp.Or(variable, standIn)}, args...)...)}
}

// then returns the advice with a further sentence.
func (a advice) then(format string, args ...any) advice {
	a.text += " " + fmt.Sprintf(format, args...)
	return a
}
