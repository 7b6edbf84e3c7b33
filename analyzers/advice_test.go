package analyzers

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/txtar"
)

// TestAdvice runs all the rules that have no rewrite at once. That loads net/http
// only once, and shows that no rule fires on another's examples.
func TestAdvice(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"advice", "benchmarks"} {
		archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		files, err := txtar.FS(archive)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
	}
	rules := slices.Concat(adviceRules(), benchmarkRules())
	together := &analysis.Analyzer{
		Name:     "advice",
		Doc:      "every rule that has no rewrite",
		Requires: rules[0].Requires,
		Run: func(pass *analysis.Pass) (any, error) {
			for _, rule := range rules {
				own := *pass
				own.Analyzer = rule
				own.Report = func(d analysis.Diagnostic) {
					d.Message = rule.Name + ": " + d.Message
					pass.Report(d)
				}
				if _, err := rule.Run(&own); err != nil {
					return nil, err
				}
			}
			return nil, nil
		},
	}
	analysistest.Run(t, dir, together, "./...")
}

func TestAdviceRulesSayWhatToDo(t *testing.T) {
	for _, rule := range slices.Concat(adviceRules(), benchmarkRules()) {
		if _, advice, _ := strings.Cut(rule.Doc, "\n\n"); advice == "" {
			t.Errorf("%s has no advice in its Doc", rule.Name)
		}
	}
}
