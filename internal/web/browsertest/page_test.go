package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A browser has one tab.
type browser interface {
	navigate(url string) error
	resize(width, height int) error
	evaluate(expression string, result any) error // awaits a promise
	click(x, y float64) error
	press(key string) error // named as in a KeyboardEvent
	screenshot() ([]byte, error)
}

// A page is a browser whose errors end a test.
type page struct {
	testing.TB
	browser browser
}

const (
	wide, narrow = 1366, 400
	height       = 768
)

func open(t testing.TB, url string) page { return openIn(t, startChromium(t), url) }

func openIn(t testing.TB, b browser, url string) page {
	t.Helper()
	p := page{t, b}
	p.must(b.resize(wide, height))
	p.visit(url)
	return p
}

func (p page) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func eval[T any](p page, format string, args ...any) (value T) {
	p.Helper()
	expression := fmt.Sprintf(format, args...)
	if err := p.browser.evaluate(expression, &value); err != nil {
		p.Fatalf("%.500s: %v", expression, err)
	}
	return value
}

// until waits for an expression to be true.
func (p page) until(format string, args ...any) {
	p.Helper()
	condition := fmt.Sprintf(format, args...)
	for start := time.Now(); !eval[bool](p, "!!(%s)", condition); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			p.Fatalf("never true: %s\nat %s\n%s", condition, eval[string](p, "location.hash"), p.text("body"))
		}
	}
}

// settle waits until no question has been open for a few frames.
func (p page) settle() {
	p.Helper()
	eval[bool](p, `new Promise((done) => {
		let calm = 0;
		const look = () => {
			calm = document.body.ariaBusy === "true" || document.querySelector(".loading") ? 0 : calm + 1;
			calm > 3 ? done(true) : requestAnimationFrame(look);
		};
		look();
	})`)
}

func (p page) visit(url string) {
	p.Helper()
	p.must(p.browser.navigate("about:blank"))
	p.must(p.browser.navigate(url))
	p.has("main")
}

func (p page) has(selector string) {
	p.Helper()
	p.until("document.querySelector(%q)", selector)
	p.settle()
}

func (p page) shows(selector, text string) {
	p.Helper()
	p.until("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text)
}

func (p page) showsAll(bySelector map[string][]string) {
	p.Helper()
	for selector, texts := range bySelector {
		for _, text := range texts {
			p.shows(selector, text)
		}
	}
}

func (p page) text(selector string) string {
	p.Helper()
	return eval[string](p, "document.querySelector(%q)?.innerText ?? ''", selector)
}

// param waits for the URL to have a parameter, and returns it.
func (p page) param(name string) string {
	p.Helper()
	get := fmt.Sprintf("new URLSearchParams(location.hash.slice(1)).get(%q)", name)
	p.until("%s", get)
	return eval[string](p, "%s", get)
}

type box struct{ X, Y, Width, Height float64 }

// box scrolls to the first element that matches and has a text, and returns where it is.
func (p page) box(selector, text string) box {
	p.Helper()
	p.shows(selector, text)
	return eval[box](p, `((e) => (e.scrollIntoView({block: "nearest", inline: "nearest"}), (({x, y, width, height}) => ({X: x, Y: y, Width: width, Height: height}))(e.getBoundingClientRect())))
		([...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q)))`, selector, text)
}

func (p page) clickAt(x, y float64) {
	p.Helper()
	p.must(p.browser.click(x, y))
	p.settle()
}

func (p page) click(selector, text string) {
	p.Helper()
	b := p.box(selector, text)
	p.clickAt(b.X+b.Width/2, b.Y+b.Height/2)
}

func (p page) press(keys ...string) {
	p.Helper()
	for _, key := range keys {
		p.must(p.browser.press(key))
		p.settle()
	}
}

func (p page) typeText(text string) {
	p.Helper()
	for _, key := range text {
		p.must(p.browser.press(string(key)))
	}
	p.settle()
}

func (p page) resize(width int) {
	p.Helper()
	p.must(p.browser.resize(width, height))
	p.settle()
}

// accessible runs axe's rules for WCAG 2.1 at level AA, and its best practices.
// Of a long list it takes the first rows, since the rest are alike.
func (p page) accessible() {
	p.Helper()
	if _, isChromium := p.browser.(chromium); !isChromium {
		return // the rules are of the document, which is the same in every browser
	}
	if !eval[bool](p, "!!window.axe") {
		script, err := os.ReadFile("../ui/node_modules/axe-core/axe.min.js")
		p.must(err)
		eval[bool](p, "(() => {%s\n; return true})()", script)
	}
	for _, violation := range eval[[]string](p, `axe.run({exclude: [":is(tbody, .functions) > :nth-child(n + 25)"]}, {preload: false, resultTypes: ["violations"],
			runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"]})
		.then((r) => r.violations.map((v) => v.id + ": " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary))`) {
		p.Errorf("at %s: %s", eval[string](p, "location.hash"), violation)
	}
}

// tour opens every view, and checks that it has drawn. It audits those that are marked with a star.
func (p page) tour(views ...string) {
	p.Helper()
	if got := eval[string](p, `[...document.querySelectorAll("header nav a")].map((a) => a.dataset.view).join(" ")`); got != strings.ReplaceAll(strings.Join(views, " "), "*", "") {
		p.Fatalf("the views are %q, want %q", got, views)
	}
	for _, view := range views {
		view, starred := strings.CutSuffix(view, "*")
		p.click(fmt.Sprintf("header a[data-view=%s]", view), "")
		p.has(fmt.Sprintf("main[data-view=%s] :is(.card, canvas, svg .box, table, [data-view=runs] .empty h2)", view))
		if text := p.text("main"); strings.Contains(text, "cannot be shown") || strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
			p.Errorf("the %s view says:\n%s", view, text)
		}
		if p.until(painted); starred {
			p.audit(view)
		}
	}
}

// painted reads a copy of each canvas, since Chromium warns of one that is read twice.
const painted = `[...document.querySelectorAll("canvas")].every((c) => {
	const copy = new OffscreenCanvas(c.width, c.height).getContext("2d");
	copy.drawImage(c, 0, 0);
	return copy.getImageData(0, 0, c.width, c.height).data.some((v) => v);
})`

// audit checks that a view is accessible in both themes, and that it fits a narrow window.
func (p page) audit(view string) {
	p.Helper()
	for range 2 {
		p.accessible()
		p.screenshot(view)
		p.press("t")
		p.until(painted)
	}
	p.resize(narrow)
	p.until(painted)
	p.screenshot(view + "-narrow")
	if !eval[bool](p, `[document.documentElement, ...document.querySelectorAll(".sheet")].every((e) => e.scrollWidth <= innerWidth)`) {
		p.Errorf("the %s view is wider than a narrow window", view)
	}
	p.resize(wide)
}

// screenshot keeps a picture for a person to look at, if SCREENSHOTS names a directory.
func (p page) screenshot(view string) {
	p.Helper()
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	if tall := eval[int](p, `Math.min(document.querySelector(".sheet")?.scrollHeight + 90 || 0, 2400)`); tall > height {
		width := eval[int](p, "innerWidth")
		p.must(p.browser.resize(width, tall))
		defer p.resize(width)
		p.settle()
	}
	picture, err := p.browser.screenshot()
	if err == nil {
		earlier, _ := os.ReadDir(dir)
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d-%s.png", len(earlier), view)), picture, 0o666)
	}
	if err != nil {
		p.Fatal(err)
	}
}
