// Package printf takes calls of the fmt print functions apart into pieces that
// can be produced without fmt.
package printf

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/whet/whet/analyzers/internal/index"
)

// A Piece is literal text, or an operand with its verb.
type Piece struct {
	Text      string
	Arg       ast.Expr // nil for text
	Type      types.Type
	Verb      byte
	Precision int  // -1 if none
	Padded    bool // to two digits, as in %02x
}

// directive matches a verb with at most a precision or "02": no other flag or width, and no index.
var directive = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^%(?:\.(\d\d?)|(02))?([a-z%])`) })

// Parse returns the pieces that a call of a function such as fmt.Sprintf or
// fmt.Fprintln prints, given its arguments after any writer. It fails unless
// each piece is exactly what a plain function would produce.
func Parse(p *index.Package, call *ast.CallExpr, args []ast.Expr) ([]Piece, bool) {
	if call.Ellipsis.IsValid() {
		return nil, false
	}
	var pieces []Piece
	ok := true
	text := func(s string) {
		if last := len(pieces) - 1; last >= 0 && pieces[last].Arg == nil {
			pieces[last].Text += s
		} else if s != "" {
			pieces = append(pieces, Piece{Text: s})
		}
	}
	operand := func(piece Piece) {
		piece.Type = types.Default(p.Info.TypeOf(piece.Arg))
		ok = ok && plain(p, piece) && piece.supported()
		if lit, literal := piece.Arg.(*ast.BasicLit); literal && piece.IsString() {
			s, _ := p.String(lit)
			text(s)
		} else {
			pieces = append(pieces, piece)
		}
	}

	name := p.Callee(call)
	if !strings.HasSuffix(name, "f") {
		line := strings.HasSuffix(name, "ln")
		for i, arg := range args {
			if i > 0 && (line || !index.Is(p.Info.TypeOf(arg), types.IsString) && !index.Is(p.Info.TypeOf(args[i-1]), types.IsString)) {
				text(" ")
			}
			operand(Piece{Arg: arg, Verb: 'v', Precision: -1})
		}
		if line {
			text("\n")
		}
		return pieces, ok
	}

	// A named format is someone's way to keep several calls in step.
	if len(args) == 0 || len(p.Objects(args[0])) > 0 {
		return nil, false
	}
	format, _ := p.String(args[0])
	args = args[1:]
	for {
		i := strings.IndexByte(format, '%')
		if i < 0 {
			text(format)
			return pieces, ok && len(args) == 0
		}
		text(format[:i])
		m := directive().FindStringSubmatch(format[i:])
		switch {
		case m != nil && m[0] == "%%":
			text("%")
		case m == nil || len(args) == 0:
			return nil, false
		default:
			precision, err := strconv.Atoi(m[1])
			if err != nil {
				precision = -1
			}
			operand(Piece{Arg: args[0], Verb: m[3][0], Precision: precision, Padded: m[2] != ""})
			args = args[1:]
		}
		format = format[i+len(m[0]):]
	}
}

// plain reports whether an operand prints as its underlying type, in every build.
func plain(p *index.Package, piece Piece) bool {
	for _, obj := range p.Objects(piece.Arg) {
		if _, pkg := obj.(*types.PkgName); !pkg && !p.Portable(obj, piece.Arg.Pos()) {
			return false
		}
	}
	named, ok := types.Unalias(piece.Type).(*types.Named)
	if !ok {
		return true
	}
	return p.Portable(named.Obj(), piece.Arg.Pos()) && !slices.ContainsFunc([]string{"Format", "Error", "String", "GoString"}, func(name string) bool {
		method, _, _ := types.LookupFieldOrMethod(named, true, p.Types, name)
		return method != nil || named.Obj().Pkg() == p.Types && p.Unseen(named.Obj().Name()) && p.Unseen(name)
	})
}

func (p Piece) supported() bool {
	verbs := ""
	switch {
	case p.Padded:
		return p.Verb == 'x' && types.Identical(p.Type.Underlying(), types.Typ[types.Byte])
	case p.IsByteArray():
		verbs = "x"
	case index.Is(p.Type, types.IsFloat):
		if p.Precision >= 0 {
			return strings.Contains("efg", string(p.Verb))
		}
		verbs = "vefg"
	case p.IsBytes():
		verbs = "sx"
	case index.Is(p.Type, types.IsString):
		verbs = "vsqx"
	case index.Is(p.Type, types.IsBoolean):
		verbs = "vt"
	case index.Is(p.Type, types.IsInteger):
		verbs = "vdxob"
		if kind := p.Type.Underlying().(*types.Basic).Kind(); kind == types.Rune || kind == types.Byte {
			verbs += "c" // a wider integer would be cut short by the conversion to rune
		}
	}
	return p.Precision < 0 && strings.Contains(verbs, string(p.Verb))
}

// IsBytes reports whether the operand is a slice of bytes.
func (p Piece) IsBytes() bool {
	return p.Arg != nil && types.Identical(p.Type.Underlying(), types.NewSlice(types.Typ[types.Byte]))
}

// IsByteArray reports whether the operand is an array of bytes, such as a checksum.
func (p Piece) IsByteArray() bool {
	if p.Arg == nil {
		return false
	}
	array, ok := p.Type.Underlying().(*types.Array)
	return ok && types.Identical(array.Elem(), types.Typ[types.Byte])
}

// isHex reports whether the operand is printed with two digits for each of its bytes.
func (p Piece) isHex() bool { return p.Verb == 'x' && (p.Padded || !index.Is(p.Type, types.IsInteger)) }

// IsString reports whether the piece is an operand that is printed as it is.
func (p Piece) IsString() bool {
	return p.Arg != nil && index.Is(p.Type, types.IsString) && (p.Verb == 's' || p.Verb == 'v')
}
