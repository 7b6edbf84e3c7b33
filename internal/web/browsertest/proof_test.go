package browsertest

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

// The proof in testdata is made up, so as to have every kind of evidence at once.
func TestProof(t *testing.T) {
	dir, _ := filepath.Abs("testdata/proof")
	url, _ := serve(t, dir)
	p := open(t, url)
	showsTheEvidence := func() {
		t.Helper()
		for selector, texts := range map[string][]string{
			".verdict.worse":       {"differs", "Split behaves differently", "Against HEAD"},
			".pair > :first-child": {"Before: result 1", "[]string{}"},
			".pair > :last-child":  {"[]string(nil)"},
			".quoted":              {`Split("")`, "func TestSplitAsBefore(t *testing.T) {", `got "<b>3</b>"`, "split.go:41"},
			".figures":             {"1,217", "2 of 3"},
			"tr:has(.doubtful)":    {"1 changed line ran in no comparison"},
			"tr":                   {"os.OpenFile", "-37.5%", "faster by itself"},
			".card":                {"more than 2.5% is ruled out"},
		} {
			for _, text := range texts {
				p.shows(selector, text)
			}
		}
	}
	showsTheEvidence()
	p.do(chromedp.EmulateViewport(1366, 1900))
	for range 2 {
		p.screenshot("proof")
		p.press("t")
	}
	p.export(dir)
	showsTheEvidence()
}

func TestThePageRepeatsItsToken(t *testing.T) {
	dir, _ := filepath.Abs("testdata/proof")
	url, _ := serve(t, dir)
	p := open(t, url+"?token=abc")
	p.click("header a[data-view=runs]", "")
	p.until(`((asked) => asked.length > 2 && asked.every((r) => r.name.includes("token=abc")))
		(performance.getEntriesByType("resource").filter((r) => r.name.includes("/api/")))`)
}
