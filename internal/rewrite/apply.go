package rewrite

import (
	"bytes"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/source"
)

// A fileEdit is the part of a rewrite that falls in one file.
type fileEdit struct {
	source []byte // the contents that the offsets refer to
	edits  []udiff.Edit
}

// Apply returns p with the rewrite of m added. The match must have been found
// in the files as p leaves them.
func (m Match) Apply(p patch.Patch) (patch.Patch, error) {
	for file, e := range m.edits {
		current, err := p.Read(file)
		if err != nil {
			return patch.Patch{}, err
		}
		if !bytes.Equal(current, e.source) {
			return patch.Patch{}, &patch.ChangedError{File: file}
		}
		edited, err := udiff.ApplyBytes(current, e.edits)
		if err == nil {
			edited, err = tidy(current, edited)
		}
		if err != nil {
			return patch.Patch{}, &BrokenError{[]string{fmt.Sprintf("%s:%v", file, err)}}
		}
		p = p.With(file, current, edited)
	}
	return p, nil
}

// Join returns a match that makes the rewrites of both m and other, which must
// come from one search. The result is false unless they are of one rule, which
// keeps their new names apart, and edit different declarations.
func (m Match) Join(other Match) (Match, bool) {
	overlap := slices.ContainsFunc(m.Reach, func(a patch.Span) bool {
		return slices.ContainsFunc(other.Reach, func(b patch.Span) bool { return a.File == b.File && a.First <= b.Last && b.First <= a.Last })
	})
	if m.Rule != other.Rule || overlap {
		return m, false
	}
	m.Reach, m.edits = slices.Concat(m.Reach, other.Reach), maps.Clone(m.edits)
	for file, theirs := range other.edits {
		ours := m.edits[file].edits
		added := slices.DeleteFunc(slices.Clone(theirs.edits), func(e udiff.Edit) bool { return slices.Contains(ours, e) })
		m.edits[file] = fileEdit{theirs.source, slices.Concat(ours, added)}
	}
	return m, true
}

// tidy formats what changed between original and edited, and drops the imports
// that the change left unused. The rest of the file stays as its author had it,
// line endings included, even where gofmt would disagree.
func tidy(original, edited []byte) ([]byte, error) {
	lf, crlf := []byte("\n"), []byte("\r\n")
	if patch.UsesCRLF(original) {
		out, err := tidy(bytes.ReplaceAll(original, crlf, lf), bytes.ReplaceAll(edited, crlf, lf))
		return bytes.ReplaceAll(out, lf, crlf), err
	}
	edited, err := dropUnusedImports(original, edited)
	if err != nil {
		return nil, err
	}
	formatted, err := format.Source(edited)
	if err != nil {
		return nil, err
	}
	clean, err := format.Source(original)
	if err != nil || bytes.Equal(clean, original) {
		return formatted, err
	}
	unrelated := patch.LineEdits(string(original), string(clean))
	wanted := slices.DeleteFunc(patch.LineEdits(string(original), string(formatted)), func(e udiff.Edit) bool {
		return slices.Contains(unrelated, e)
	})
	minimal, err := udiff.ApplyBytes(original, wanted)
	if err != nil {
		return nil, err
	}
	// Half of a move, such as of an import that gofmt sorts, may have been dropped.
	if again, err := format.Source(minimal); err == nil && bytes.Equal(again, formatted) {
		return minimal, nil
	}
	return formatted, nil
}

func dropUnusedImports(original, edited []byte) ([]byte, error) {
	fset := token.NewFileSet()
	before, err := parser.ParseFile(fset, "", original, 0)
	if err != nil {
		return nil, err
	}
	after, err := parser.ParseFile(fset, "", edited, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	wasUsed, isUsed := source.Qualifiers(before), source.Qualifiers(after)
	dropped := false
	for _, spec := range slices.Clone(after.Imports) {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser checked it
		name, alias := path.Base(importPath), ""
		if spec.Name != nil {
			name, alias = spec.Name.Name, spec.Name.Name
		}
		if wasUsed[name] && !isUsed[name] && astutil.DeleteNamedImport(fset, after, alias, importPath) {
			dropped = true
		}
	}
	if !dropped {
		return edited, nil
	}
	var b bytes.Buffer
	err = format.Node(&b, fset, after)
	return b.Bytes(), err
}
