package gotool

import (
	"slices"
	"strings"
)

// FlagValues returns each value that the user gave for a build flag, in
// GOFLAGS or to whet, in the order that go reads them. A bare flag is "true".
func (t Tool) FlagValues(name string) []string {
	var values []string
	for _, flag := range slices.Concat(splitQuoted(t.Env.GOFLAGS), t.Flags) {
		if key, value, ok := strings.Cut(strings.TrimLeft(flag, "-"), "="); key == name {
			if !ok {
				value = "true"
			}
			values = append(values, value)
		}
	}
	return values
}

// testFlags are the flags of go test that change what tests and benchmarks do.
// Those that choose which run, how often and with what output are whet's to set.
const testFlags = "benchmem benchtime cpu failfast fullpath parallel short shuffle skip timeout"

// TestArgs returns the test flags in GOFLAGS as go test hands them to a test
// binary, such as "-test.short=true". A binary takes the last value of a flag, so
// put them before whet's own arguments and the user's.
func (t Tool) TestArgs() []string {
	var args []string
	for name := range strings.FieldsSeq(testFlags) {
		if values := slices.Concat(t.FlagValues(name), t.FlagValues("test."+name)); len(values) > 0 {
			args = append(args, "-test."+name+"="+values[len(values)-1])
		}
	}
	return args
}

// WithLinkFlags returns the tool with extra arguments for the linker. A later
// -ldflags replaces an earlier one, so extra is added to each of the user's.
func (t Tool) WithLinkFlags(extra string) Tool {
	flags := []string{"-ldflags=" + extra}
	for _, value := range t.FlagValues("ldflags") {
		flags = append(flags, "-ldflags="+strings.TrimSpace(value+" "+extra))
	}
	t.Flags = slices.DeleteFunc(slices.Clone(t.Flags), func(flag string) bool {
		return strings.HasPrefix(flag, "-ldflags=")
	})
	return t.WithFlags(flags...)
}

// splitQuoted splits text as go splits GOFLAGS: at spaces, except in a field
// that is wholly within single or double quotes.
func splitQuoted(text string) []string {
	var fields []string
	for {
		if text = strings.TrimSpace(text); text == "" {
			return fields
		}
		field := strings.Fields(text)[0]
		if text[0] == '"' || text[0] == '\'' {
			field, text, _ = strings.Cut(text[1:], text[:1])
		} else {
			text = text[len(field):]
		}
		fields = append(fields, field)
	}
}
