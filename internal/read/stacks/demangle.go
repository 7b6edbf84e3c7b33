package stacks

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// readableName shortens a C++ or Rust symbol as pprof does, to its name without
// parameters or template arguments. Overloads then count as one function.
func readableName(symbol string) string {
	const longest = 64 << 10 // the demangler recurses once for each level of nesting
	if strings.HasPrefix(symbol, "_") && len(symbol) <= longest {
		// macOS puts one more underscore in front.
		for _, mangled := range []string{symbol, symbol[1:]} {
			if name, err := demangle.ToString(mangled, demangle.NoParams, demangle.NoEnclosingParams, demangle.NoTemplateParams, demangle.MaxLength(16)); err == nil {
				return name
			}
		}
	}
	if strings.Contains(symbol, "::") {
		return withoutBrackets(withoutBrackets(symbol, '(', ')'), '<', '>')
	}
	return symbol
}

// withoutBrackets removes brackets and what they hold, unless they do not pair
// up, as in operator<.
func withoutBrackets(name string, opening, closing rune) string {
	var kept strings.Builder
	depth := 0
	for _, r := range name {
		switch {
		case r == opening:
			depth++
		case r == closing && depth == 0:
			return name
		case r == closing:
			depth--
		case depth == 0:
			kept.WriteRune(r)
		}
	}
	if depth > 0 {
		return name
	}
	return kept.String()
}
