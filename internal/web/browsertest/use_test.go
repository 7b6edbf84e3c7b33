package browsertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// edited copies a module of testdata, and returns the copy and a function that edits a file in it.
func edited(t *testing.T, module string) (dir string, edit func(file string, oldNew ...string)) {
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(module)); err != nil {
		t.Fatal(err)
	}
	return dir, func(file string, oldNew ...string) {
		t.Helper()
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, file), []byte(strings.NewReplacer(oldNew...).Replace(string(text))), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// TestTheMainPath records a program, mends its costliest line, and compares the two.
// The mend adds an import, which moves every line.
func TestTheMainPath(t *testing.T) {
	dir, edit := edited(t, shop)
	whetIn(t, dir, 0, "run", ".")
	before := lastRun(t)
	edit("main.go", `"sync"`, "\"strings\"\n\t\"sync\"", `text := ""`, "var text strings.Builder\n\ttext.Grow(10 * items)",
		`text += fmt.Sprintf(`, `fmt.Fprintf(&text, `, "return text\n", "return text.String()\n")
	whetIn(t, dir, 0, "run", ".")
	after := lastRun(t)
	url, _ := serve(t, before)

	for name, start := range map[string]func(testing.TB) browser{"Chromium": startChromium, "Firefox": startFirefox} {
		t.Run(name, func(t *testing.T) {
			p := openIn(t, start(t), url)
			if p.param("run") != before {
				t.Errorf("the address names run %s, want %s", p.param("run"), before)
			}
			if name == "Firefox" { // the other tests take Chromium on a tour
				p.tour("overview", "flame", "graph", "top", "source", "gc", "runs")
				p.press("1")
			}
			p.click(".finding:has(.marked) .evidence a[href*='main.receipt']", "Source")
			p.shows(".line:has([aria-expanded=true])", "text += fmt.Sprintf")
			p.shows(".instruction", "runtime.concatstring2")

			p.press("2", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
			p.param("zoom")

			p.press("7")
			p.click("input[value='"+before+"']", "")
			p.click("input[value='"+after+"']", "")
			p.click("#compare", "")
			p.press("1")
			// Bytes are compared, since a busy machine cannot blur them.
			p.shows("tr:has(.better) .changed", "text")
			p.visit(url + "#view=source&profile=allocs&fn=main.receipt&run=" + after + "&base=" + before)
			costs := eval[map[string]string](p, `Object.fromEntries([...document.querySelectorAll(".listing tbody tr")]
				.map((r) => [r.lastChild.innerText.trim(), r.cells[1]?.innerText ?? ""]))`)
			if mended := costs[`fmt.Fprintf(&text, "item %d\n", i)`]; !strings.HasPrefix(mended, "-") || costs["text.Grow(10 * items)"][0] != '+' {
				t.Errorf("the mended line should cost less, and the new one more: %q", costs)
			}
			p.screenshot("moved")
			p.click(".choice button", "Assembly")
			p.shows(".instruction", "fmt.Fprintf")
			p.press("1")
			p.click(".evidence a", "Source")
			if p.param("base") != before {
				t.Errorf("a finding's link has the base %q", p.param("base"))
			}
		})
	}
}

func TestKeyboardAndNarrowWindow(t *testing.T) {
	url, _ := serve(t, record(t, "run", "."))
	p := open(t, url+"#view=top&by=lines")
	const position = `document.querySelector(".scroll").scrollTop`
	focused := func(selector string) bool { return eval[bool](p, "document.activeElement.matches(%q)", selector) }

	t.Log("A view scrolls as soon as it opens, and Back returns to the same place.")
	p.has(".top")
	p.press("PageDown")
	p.until(position + " > 300")
	scrolled := eval[float64](p, position)
	p.press("1")
	p.has(".finding")
	eval[bool](p, "history.back() ?? true")
	p.until(`document.querySelector(".top") && %s === %v`, position, scrolled)

	t.Log("Lines are found by their file.")
	p.press("/")
	p.typeText("shop/main.go")
	p.until(`((rows) => rows.length && rows.every((r) => r.innerText.includes("main.go:")))([...document.querySelectorAll(".top tbody tr")])`)

	t.Log("A list is one stop for Tab, and the arrows move along it.")
	p.visit(url + "#view=source&fn=main.receipt")
	p.has(".line")
	p.press("/", "Tab", "Tab", "Tab")
	if !focused(".functions a[aria-current=true]") {
		t.Errorf("three stops from the search is %s", eval[string](p, "document.activeElement.outerHTML"))
	}
	p.press("Tab", "Tab", "ArrowUp", "Enter")
	p.shows(".line:has([aria-expanded=true])", "for i := range items")

	t.Log("Esc closes the menu of filters, and does no more.")
	p.press("2", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
	zoom := p.param("zoom")
	p.press("/", "Tab", "Tab", "Tab", "Enter", "Tab")
	p.has(".menu[open] input:focus")
	p.accessible()
	if p.press("Escape"); !focused(".menu:not([open]) summary") || p.param("zoom") != zoom {
		t.Error("the menu is open, or the zoom has changed")
	}

	t.Log("A zoom does not outlive its graph.")
	eval[bool](p, `document.querySelector("select").focus() ?? true`)
	p.press("ArrowDown")
	p.until(`!location.hash.includes("zoom")`)
	p.visit(url + "#view=flame&zoom=9000000000000_5_3")
	p.has(".flame:not([data-boxes='0'])")

	t.Log("In a narrow window, code and names have most of the width.")
	p.resize(narrow)
	p.press("1")
	p.click(".evidence a[href*='main.receipt']", "Source")
	code := p.box(".line td:last-child", "text += fmt.Sprintf")
	p.press("4")
	for _, cell := range []box{code, p.box(".top td:last-child", "main.receipt")} {
		if cell.Width < narrow/2 || cell.X+cell.Width > narrow {
			t.Errorf("a cell is at %v", cell)
		}
	}
}
