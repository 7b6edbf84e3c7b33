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
	"github.com/whet/whet/analyzers/obstacle"
)

// A Piece is literal text, or an operand with its verb.
type Piece struct {
	Text      string
	Arg       ast.Expr // nil for text
	Type      types.Type
	Verb      byte
	Precision int  // -1 if none
	Width     int  // 0 if none
	Flag      byte // '0', '-' or none
}

// directive matches a verb with at most one flag, a width and a precision.
var directive = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%([-0#]?)([1-9]\d?)?(?:\.(\d\d?))?([a-zX%])`)
})

// A Guess is an operand of interface type, with the type that it is taken to
// hold and the variable that then holds its value.
type Guess struct {
	Arg  ast.Expr
	Type types.Type
	Name string
}

// A reader collects the pieces of one call.
type reader struct {
	*index.Package
	guess    Guess
	pieces   []Piece
	obstacle obstacle.Obstacle
}

// Parse returns the pieces that a call of a function such as fmt.Sprintf or
// fmt.Fprintln prints, given its arguments after any writer. It reports an
// obstacle unless each piece is exactly what a plain function would produce.
func Parse(pkg *index.Package, call *ast.CallExpr, args []ast.Expr, guess Guess) ([]Piece, obstacle.Obstacle) {
	p := reader{Package: pkg, guess: guess}
	switch name := p.Callee(call); {
	case call.Ellipsis.IsValid() || len(args) == 0 && strings.HasSuffix(name, "f"):
		p.decline(obstacle.UnknownCount, "the list of operands")
	case strings.HasSuffix(name, "f"):
		p.format(args[0], args[1:])
	default:
		p.list(args, strings.HasSuffix(name, "ln"))
	}
	return p.pieces, p.obstacle
}

func (p *reader) decline(kind obstacle.Kind, name string) {
	if p.obstacle.Kind == "" {
		p.obstacle = obstacle.Obstacle{Kind: kind, Name: name}
	}
}

func (p *reader) typeOf(arg ast.Expr) types.Type {
	if arg == p.guess.Arg {
		return p.guess.Type
	}
	return types.Default(p.Info.TypeOf(arg))
}

func (p *reader) list(args []ast.Expr, line bool) {
	for i, arg := range args {
		if i > 0 && (line || !index.Is(p.typeOf(arg), types.IsString) && !index.Is(p.typeOf(args[i-1]), types.IsString)) {
			p.text(" ")
		}
		p.operand(Piece{Arg: arg, Verb: 'v', Precision: -1})
	}
	if line {
		p.text("\n")
	}
}

func (p *reader) format(literal ast.Expr, args []ast.Expr) {
	// A named format is someone's way to keep several calls in step.
	if len(p.Objects(literal)) > 0 {
		p.decline(obstacle.Use, types.ExprString(literal))
		return
	}
	format, _ := p.String(literal)
	for {
		i := strings.IndexByte(format, '%')
		if i < 0 {
			break
		}
		p.text(format[:i])
		m := directive().FindStringSubmatch(format[i:])
		switch {
		case m != nil && m[0] == "%%":
			p.text("%")
		case m == nil || len(args) == 0:
			p.decline(obstacle.Shape, "")
			return
		default:
			piece := Piece{Arg: args[0], Verb: m[4][0], Precision: -1, Flag: (m[1] + "\x00")[0]}
			piece.Width, _ = strconv.Atoi(m[2])
			if m[3] != "" {
				piece.Precision, _ = strconv.Atoi(m[3])
			}
			p.operand(piece)
			args = args[1:]
		}
		format = format[i+len(m[0]):]
	}
	p.text(format)
	if len(args) > 0 {
		p.decline(obstacle.Shape, "")
	}
}

func (p *reader) text(s string) {
	if last := len(p.pieces) - 1; last >= 0 && p.pieces[last].Arg == nil {
		p.pieces[last].Text += s
	} else if s != "" {
		p.pieces = append(p.pieces, Piece{Text: s})
	}
}

func (p *reader) operand(piece Piece) {
	piece.Type = p.typeOf(piece.Arg)
	switch {
	case piece.Flag == '#' && piece.Verb == 'x' && piece.Width == 0 && index.Is(piece.Type, types.IsUnsigned):
		p.text("0x")
		piece.Flag = 0
	case piece.Flag != '#' && (piece.Width == 0 || piece.isHex() && 2*p.fewestBytes(piece) >= piece.Width):
		piece.Flag, piece.Width = 0, 0 // there is never anything to pad
	}
	if !plain(p.Package, piece) {
		p.decline(obstacle.Method, types.ExprString(piece.Arg))
	}
	if !piece.supported() {
		p.decline(obstacle.Type, types.ExprString(piece.Arg))
	}
	if lit, literal := piece.Arg.(*ast.BasicLit); literal && piece.IsString() {
		s, _ := p.String(lit)
		p.text(s)
	} else {
		p.pieces = append(p.pieces, piece)
	}
}

// fewestBytes returns the length of an array or of a slice such as id[4:6], or else 0.
func (p *reader) fewestBytes(piece Piece) int {
	if piece.IsByteArray() {
		return int(piece.Type.Underlying().(*types.Array).Len())
	}
	part, ok := piece.Arg.(*ast.SliceExpr)
	if !ok {
		return 0
	}
	low, known := p.Int(part.Low)
	high, bounded := p.Int(part.High)
	if array, ok := p.Info.TypeOf(part.X).Underlying().(*types.Array); ok && part.High == nil {
		high, bounded = array.Len(), true
	}
	if !bounded || !known && part.Low != nil {
		return 0
	}
	return int(high - low)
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
		return method != nil || named.Obj().Pkg() == p.Types && p.Unseen(named.Obj().Name()+"."+name)
	})
}

func (p Piece) supported() bool {
	verbs := ""
	switch {
	case p.Flag == '#', p.Flag == '0' && (p.Verb == 'c' || !index.Is(p.Type, types.IsInteger)):
		return false
	case p.IsByteArray():
		verbs = "xX"
	case index.Is(p.Type, types.IsFloat):
		if p.Precision >= 0 {
			return strings.Contains("efg", string(p.Verb))
		}
		verbs = "vefg"
	case p.IsBytes():
		verbs = "sxX"
	case index.Is(p.Type, types.IsString):
		verbs = "vsqxX"
	case index.Is(p.Type, types.IsBoolean):
		verbs = "vt"
	case index.Is(p.Type, types.IsInteger):
		verbs = "vdxXob"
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
func (p Piece) isHex() bool {
	if index.Is(p.Type, types.IsInteger) {
		return p.Verb == 'x' && p.Flag == '0' && p.Width == 2 && types.Identical(p.Type.Underlying(), types.Typ[types.Byte])
	}
	return p.Verb == 'x' || p.Verb == 'X'
}

// IsString reports whether the piece is an operand that is printed as it is.
func (p Piece) IsString() bool {
	return p.Arg != nil && index.Is(p.Type, types.IsString) && (p.Verb == 's' || p.Verb == 'v') && p.Width == 0
}

// isRawBytes is like [Piece.IsString] for a slice of bytes.
func (p Piece) isRawBytes() bool { return p.IsBytes() && p.Verb == 's' && p.Width == 0 }

// isZeroPadded reports whether the piece is a number that a helper pads with zeros.
func (p Piece) isZeroPadded() bool { return p.Flag == '0' && p.Verb != 'X' && !p.isHex() }
