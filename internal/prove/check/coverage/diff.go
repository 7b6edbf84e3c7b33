package coverage

import (
	"context"
	"go/token"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A differ collects what must run for the changes that it is shown.
type differ struct {
	*inputs
	requirements []requirement
	entries      []site // of the changed functions
	// indirect is set by a change that acts beyond the lines that must run.
	indirect bool
}

func compare(ctx context.Context, in *inputs) (*differ, error) {
	d := &differ{inputs: in}
	// First set aside what is the same, so that what is left of the base is
	// what has changed, moved to another package, or gone.
	old, changed := map[*changedPackage][]*declaration{}, map[*changedPackage][]*declaration{}
	for _, pkg := range in.packages {
		old[pkg], changed[pkg] = withoutEqual(declarationsOf(pkg.before), declarationsOf(pkg.after))
	}
	for _, from := range in.packages {
		for _, to := range in.packages {
			old[from], changed[to] = withoutEqual(old[from], changed[to])
		}
	}
	for _, pkg := range in.packages {
		if err := d.declarations(ctx, pkg, old[pkg], changed[pkg]); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func declarationsOf(files []*file) []*declaration {
	var decls []*declaration
	for _, f := range files {
		decls = append(decls, f.decls...)
	}
	return decls
}

// withoutEqual removes the declarations that are on both sides.
func withoutEqual(before, after []*declaration) (_, _ []*declaration) {
	surplus := map[string]int{}
	for _, d := range before {
		surplus[d.whole]++
	}
	after = slices.DeleteFunc(after, func(d *declaration) bool {
		surplus[d.whole]--
		return surplus[d.whole] >= 0
	})
	before = slices.DeleteFunc(before, func(d *declaration) bool {
		surplus[d.whole]--
		return surplus[d.whole] < 0
	})
	return before, after
}

func (d *differ) declarations(ctx context.Context, pkg *changedPackage, before, after []*declaration) error {
	var named []*declaration // those that run when something refers to them
	for _, decl := range after {
		old := &statement{}
		if i := slices.IndexFunc(before, func(old *declaration) bool { return old.key == decl.key }); i >= 0 {
			old = before[i].statement
			before = slices.Delete(before, i, i+1)
		}
		if d.blocks(old.blocks, decl.blocks); decl.hasBody() {
			d.entries = append(d.entries, decl.reached)
		}
		if !decl.hasBody() && old.own != decl.own {
			named = append(named, decl)
			d.indirect = d.indirect || old.own != "" // only changed lines can name a new one
		}
	}
	for _, gone := range before {
		d.indirect = d.indirect || gone.receiver != "" || gone.key == ".init"
	}
	// Removing a method such as String changes its type, with no change to any caller.
	before = slices.DeleteFunc(before, func(old *declaration) bool { return old.receiver == "" })
	if len(named)+len(before) == 0 {
		return nil
	}
	files, err := d.parseAll(pkg.listing)
	if err != nil {
		return err
	}
	for _, decl := range declarationsOf(files) {
		if slices.ContainsFunc(before, func(method *declaration) bool { return method.receiver == decl.key }) {
			named = append(named, decl)
		}
	}
	for _, decl := range named {
		sites, names := users(files, decl.declares)
		if len(sites) == 0 {
			if sites, err = d.importingUsers(ctx, pkg.listing.ImportPath, names); err != nil {
				return err
			}
		}
		if len(sites) > 0 {
			d.requirements = append(d.requirements, requirement{decl.file, decl.line, sites})
		}
	}
	return nil
}

// importingUsers is like [users], for the packages that import the names.
func (d *differ) importingUsers(ctx context.Context, importPath string, names map[string]bool) ([]site, error) {
	var qualified []string
	for name := range maps.Keys(names) {
		if token.IsExported(name) {
			qualified = append(qualified, importPath+"."+name)
		}
	}
	if len(qualified) == 0 {
		return nil, nil
	}
	all, err := d.workspace(ctx)
	if err != nil {
		return nil, err
	}
	var sites []site
	for _, pkg := range all {
		if !slices.Contains(pkg.Imports, importPath) {
			continue
		}
		files, err := d.parseAll(pkg)
		if err != nil {
			continue // a package that does not compile is not part of the target
		}
		found, _ := users(files, qualified)
		sites = append(sites, found...)
	}
	return sites, nil
}

func (d *differ) require(line int, s site) {
	d.requirements = append(d.requirements, requirement{s.file, line, []site{s}})
}

// statement compares two statements in the same place. A new statement is
// compared with an empty one.
func (d *differ) statement(old, s *statement) {
	if old.own != s.own || old.kind != s.kind {
		d.require(s.line, s.reached)
	}
	for _, o := range s.operands {
		if !slices.ContainsFunc(old.operands, func(was operand) bool { return was.text == o.text }) {
			d.require(o.line, o.reached)
		}
	}
	d.blocks(old.blocks, s.blocks)
}

// blocks compares the blocks of two statements in the same place.
func (d *differ) blocks(before, after []*block) {
	before = slices.Clone(before)
	for _, list := range after {
		old := &block{}
		if i := slices.IndexFunc(before, func(old *block) bool { return old.role == list.role }); i >= 0 {
			old = before[i]
			before = slices.Delete(before, i, i+1)
		}
		d.list(old.statements, list.statements, list, 0)

		// A changed condition must be met as well as tested. If nothing in
		// the block is old, its own lines say whether it was.
		allNew := len(old.statements) == 0 && len(list.statements) > 0
		if old.guard != list.guard && !allNew {
			d.require(list.line, list.entry)
		}
	}
}

// likenesses are the ways of pairing old statements with new, best first.
var likenesses = []func(*statement) string{
	func(s *statement) string { return s.whole },
	func(s *statement) string { return s.kind + s.own },
	func(s *statement) string { return s.kind },
}

// list compares the statements before with those after, which are a part of
// parent. It pairs them by one likeness, and those left over by the next.
func (d *differ) list(before, after []*statement, parent *block, likeness int) {
	if likeness == len(likenesses) {
		for _, s := range after {
			d.statement(&statement{}, s)
		}
		return
	}
	keys := func(list []*statement) []string {
		keys := make([]string, len(list))
		for i, s := range list {
			keys[i] = likenesses[likeness](s)
		}
		return keys
	}
	i, j := 0, 0
	pairUpTo := func(end int) {
		for ; j < end; i, j = i+1, j+1 {
			if before[i].whole != after[j].whole {
				d.statement(before[i], after[j])
			}
		}
	}
	for _, gap := range lcs.DiffLines(keys(before), keys(after)) {
		pairUpTo(gap.ReplStart)
		if gap.ReplStart < gap.ReplEnd {
			d.list(before[gap.Start:gap.End], after[gap.ReplStart:gap.ReplEnd], parent, likeness+1)
		} else {
			next := 0
			if len(after) > 0 {
				next = slices.Index(parent.statements, after[0]) + gap.ReplStart
			}
			d.deletion(parent, next)
		}
		i, j = gap.End, gap.ReplEnd
	}
	pairUpTo(len(after))
}

// deletion requires the place before a block's next statement to be reached.
func (d *differ) deletion(list *block, next int) {
	switch {
	case list.clauses || len(list.statements) == 0:
		d.require(list.line, list.entry)
	case next < len(list.statements):
		d.require(list.statements[next].line, list.statements[next].reached)
	default:
		d.require(list.statements[next-1].line, list.end)
	}
}
