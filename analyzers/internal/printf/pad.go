package printf

import (
	"fmt"
	"go/types"
	"strings"
)

// zeroPadded spells a number with leading zeros: appended to dst, or as a string if dst is empty.
func (s Speller) zeroPadded(dst string, p Piece) string {
	kind, suffix, signed := types.Int64, "", `
	if n < 0 {
		b, digits, width = append(b, '-'), digits[1:], width-1
	}`
	switch p.Type.Underlying().(*types.Basic).Kind() {
	case types.Uint, types.Uint64, types.Uintptr:
		kind, suffix, signed = types.Uint64, "Uint", ""
	}
	word := types.Typ[kind].Name()
	appends := s.Helper(s.user, "appendZeroPadded"+suffix, fmt.Sprintf(`// $name appends n in a base, with leading zeros up to width.
func $name(b []byte, n %s, base, width int) []byte {
	digits := ${strconv.Append%s}(make([]byte, 0, 24), n, base)%s
	for i := len(digits); i < width; i++ {
		b = append(b, '0')
	}
	return append(b, digits...)
}`, word, strings.NewReplacer("int64", "Int", "uint64", "Uint").Replace(word), signed))
	args := fmt.Sprintf("%s, %d, %d", s.as(kind, p), base(p.Verb), p.Width)
	if dst != "" {
		return appends + "(" + dst + ", " + args + ")"
	}
	return s.Helper(s.user, "zeroPadded"+suffix, fmt.Sprintf(`// $name returns n in a base, with leading zeros up to width.
// It is small enough to inline, so that a concatenation need not allocate it.
func $name(n %s, base, width int) string {
	return string(%s(make([]byte, 0, 24), n, base, width))
}`, word, appends)) + "(" + args + ")"
}

// spacePadded spells a piece with spaces on one side.
func (s Speller) spacePadded(p Piece) string {
	name, side, padded := "padLeft", "before", `${strings.Repeat}(" ", n) + s`
	if p.Flag == '-' {
		name, side, padded = "padRight", "after", `s + ${strings.Repeat}(" ", n)`
	}
	width := p.Width
	p.Flag, p.Width = 0, 0
	return fmt.Sprintf("%s(%s, %d)", s.Helper(s.user, name, fmt.Sprintf(`// $name adds spaces %s s until it has width runes.
func $name(s string, width int) string {
	if n := width - ${unicode/utf8.RuneCountInString}(s); n > 0 {
		return %s
	}
	return s
}`, side, padded)), s.String(p), width)
}
