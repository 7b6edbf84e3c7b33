package printf

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

// A Speller writes the code that produces pieces, as it must be at one position.
type Speller struct {
	*edit.Fix
	Pos   token.Pos
	user  inspector.Cursor
	guess Guess
}

// NewSpeller returns a Speller for code that takes the place of call.
func NewSpeller(fix *edit.Fix, call inspector.Cursor, guess Guess) Speller {
	return Speller{fix, call.Node().Pos(), call, guess}
}

// Text returns the source of n, or the variable that stands for it.
func (s Speller) Text(n ast.Node) string {
	if s.guess.Arg != nil && n == ast.Unparen(s.guess.Arg) || n == s.guess.Arg {
		return s.guess.Name
	}
	return s.Fix.Text(n)
}

// Concat returns a string expression for the pieces.
func (s Speller) Concat(pieces []Piece) string {
	const lineLength = 90
	var text strings.Builder
	column := 0
	for i, p := range pieces {
		term := s.String(p)
		switch {
		case i == 0:
		case p.Arg != nil && column+len(term) > lineLength:
			text.WriteString(" +\n")
			column = 0
		default:
			text.WriteString(" + ")
		}
		text.WriteString(term)
		column += len(term) + len(" + ")
	}
	return text.String()
}

// String returns a string expression for one piece.
func (s Speller) String(p Piece) string {
	switch {
	case p.Arg == nil:
		return quote(p.Text)
	case p.IsString(), p.isRawBytes():
		return s.as(types.String, p)
	case p.Width > 0 && p.Flag != '0':
		return s.spacePadded(p)
	case p.Verb == 'X':
		p.Verb = 'x'
		return s.Import(s.Pos, "strings", "ToUpper") + "(" + s.String(p) + ")"
	case p.isZeroPadded():
		return s.zeroPadded("", p)
	case p.isHex():
		return s.Import(s.Pos, "encoding/hex", "EncodeToString") + "(" + s.bytes(p) + ")"
	case p.Verb == 'c':
		return s.Builtin(s.Pos, "string") + "(" + s.as(types.Rune, p) + ")"
	case p.Verb == 'q':
		return s.Import(s.Pos, "strconv", "Quote") + "(" + s.as(types.String, p) + ")"
	case index.Is(p.Type, types.IsInteger) && base(p.Verb) == 10 && fitsInt(p.Type):
		return s.Import(s.Pos, "strconv", "Itoa") + "(" + s.as(types.Int, p) + ")"
	}
	kind, args := s.strconv(p)
	return s.Import(s.Pos, "strconv", "Format"+kind) + "(" + args + ")"
}

// Append returns an expression that appends one piece to the bytes of dst.
func (s Speller) Append(dst string, p Piece) string {
	switch {
	case p.Arg == nil && len(p.Text) == 1:
		return fmt.Sprintf("%s(%s, %s)", s.Builtin(s.Pos, "append"), dst, quoteByte(p.Text[0]))
	case p.isZeroPadded():
		return s.zeroPadded(dst, p)
	case p.IsString(), p.isRawBytes():
		return fmt.Sprintf("%s(%s, %s...)", s.Builtin(s.Pos, "append"), dst, s.Text(p.Arg))
	case !p.viaStrconv():
		return fmt.Sprintf("%s(%s, %s...)", s.Builtin(s.Pos, "append"), dst, s.String(p))
	}
	kind, args := s.strconv(p)
	return fmt.Sprintf("%s(%s, %s)", s.Import(s.Pos, "strconv", "Append"+kind), dst, args)
}

// Write returns a call that writes one piece to a strings.Builder, a
// bytes.Buffer or a bufio.Writer. Spare says that it has AvailableBuffer.
func (s Speller) Write(buffer string, p Piece, spare bool) string {
	switch {
	case p.Arg == nil && len(p.Text) == 1:
		return buffer + ".WriteByte(" + quoteByte(p.Text[0]) + ")"
	case p.Verb == 'c' && p.Width == 0:
		return buffer + ".WriteRune(" + s.as(types.Rune, p) + ")"
	case p.isRawBytes():
		return buffer + ".Write(" + s.Text(p.Arg) + ")"
	case spare && (p.viaStrconv() || p.isZeroPadded()) && !index.Is(p.Type, types.IsBoolean):
		return buffer + ".Write(" + s.Append(buffer+".AvailableBuffer()", p) + ")"
	}
	return buffer + ".WriteString(" + s.String(p) + ")"
}

// bytes returns the operand as a slice of bytes. An array must be addressable.
func (s Speller) bytes(p Piece) string {
	switch {
	case p.IsBytes():
		return s.Text(p.Arg)
	case p.IsByteArray():
		return s.Operand(p.Arg) + "[:]"
	case index.Is(p.Type, types.IsInteger):
		return "[]" + s.Builtin(s.Pos, "byte") + "{" + s.as(types.Byte, p) + "}"
	}
	return "[]" + s.Builtin(s.Pos, "byte") + "(" + s.Text(p.Arg) + ")"
}

func (p Piece) viaStrconv() bool {
	return p.Arg != nil && !p.IsString() && !p.IsBytes() && !p.isHex() && p.Verb != 'c' && p.Verb != 'X' && p.Width == 0
}

// strconv returns the suffix of the Append and Format functions for a piece, and their arguments.
func (s Speller) strconv(p Piece) (kind, args string) {
	switch {
	case p.Verb == 'q':
		return "Quote", s.as(types.String, p)
	case index.Is(p.Type, types.IsBoolean):
		return "Bool", s.as(types.Bool, p)
	case index.Is(p.Type, types.IsUnsigned):
		return "Uint", fmt.Sprintf("%s, %d", s.as(types.Uint64, p), base(p.Verb))
	case index.Is(p.Type, types.IsInteger):
		return "Int", fmt.Sprintf("%s, %d", s.as(types.Int64, p), base(p.Verb))
	}
	verb, precision, bits := p.Verb, p.Precision, 64
	if verb == 'v' {
		verb = 'g'
	}
	if precision < 0 && verb != 'g' {
		precision = 6
	}
	if p.Type.Underlying().(*types.Basic).Kind() == types.Float32 {
		bits = 32
	}
	return "Float", fmt.Sprintf("%s, '%c', %d, %d", s.as(types.Float64, p), verb, precision, bits)
}

// as returns the operand, converted to a basic type if it has another.
func (s Speller) as(kind types.BasicKind, p Piece) string {
	if types.Identical(p.Type, types.Typ[kind]) {
		return s.Text(p.Arg)
	}
	name := cmp.Or(map[types.BasicKind]string{types.Rune: "rune", types.Byte: "byte"}[kind], types.Typ[kind].Name())
	return s.Builtin(s.Pos, name) + "(" + s.Text(ast.Unparen(p.Arg)) + ")"
}

func fitsInt(t types.Type) bool {
	switch t.Underlying().(*types.Basic).Kind() {
	case types.Int, types.Int8, types.Int16, types.Int32, types.Uint8, types.Uint16:
		return true
	}
	return false
}

func base(verb byte) int { return map[byte]int{'v': 10, 'd': 10, 'x': 16, 'o': 8, 'b': 2}[verb] }

func quote(text string) string {
	if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func quoteByte(b byte) string {
	if b >= 0x80 {
		return fmt.Sprintf("%#x", b)
	}
	return strconv.QuoteRune(rune(b))
}
