package explain

import (
	"cmp"
	"go/ast"
	"path/filepath"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A sourceFile is a file's text and outline. The outline is broken for a file
// that a //line directive names, which need not be Go.
type sourceFile struct {
	*source.Outline
	name  string
	lines []string
}

// sourceFiles reads each file once.
type sourceFiles struct {
	overlay gotool.Overlay
	read    map[string]*sourceFile
}

func (files sourceFiles) get(name string) *sourceFile {
	if files.read[name] != nil {
		return files.read[name]
	}
	text, _ := files.overlay.ReadFile(filepath.FromSlash(name)) // a decision is still worth showing without its line
	f := &sourceFile{source.NewOutline(text), name, strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")}
	files.read[name] = f
	return f
}

func (f *sourceFile) line(n int) string {
	if n < 1 || n > len(f.lines) {
		return ""
	}
	return f.lines[n-1]
}

// functionAt names the function that holds a line. The log tells only where
// functions begin, so its guess is wrong for the variables between them.
func (f *sourceFile) functionAt(line int, guess string) string {
	if function := f.DeclarationAt(line); function != nil {
		return functionName(function)
	}
	if f.Broken {
		return cmp.Or(guess, "init")
	}
	return "init"
}

// functionName spells a name as the compiler does, as in "(*T).M".
func functionName(function *ast.FuncDecl) string {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		return function.Name.Name
	}
	receiver, _ := receiverOf(function)
	return receiver + "." + function.Name.Name
}

func receiverOf(function *ast.FuncDecl) (name string, generic bool) {
	pointer := false
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		switch node := node.(type) {
		case *ast.StarExpr:
			pointer = true
		case *ast.IndexExpr, *ast.IndexListExpr:
			generic = true
		case *ast.Ident:
			name = cmp.Or(name, node.Name)
		}
	}
	if pointer {
		name = "(*" + name + ")"
	}
	return name, generic
}

func isGeneric(function *ast.FuncDecl) bool {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		return function.Type.TypeParams != nil
	}
	_, generic := receiverOf(function)
	return generic
}
