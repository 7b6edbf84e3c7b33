// Package browsertest drives whet web in headless Chromium, on recordings that
// it makes with whet. It is a module of its own so that whet does not depend on
// chromedp. Set CHROMIUM if the browser is not called chromium on the PATH.
package browsertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	repository = "../../.."
	shop       = "testdata/shop"
)

// TestMain builds whet, and passes its place and a store through the environment.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "whet-browsertest")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("WHET_HOME", filepath.Join(dir, "home"))
	if os.Getenv("WHET") == "" {
		os.Setenv("WHET", filepath.Join(dir, "whet.exe"))
		if out, err := exec.Command("go", "build", "-C", repository, "-o", os.Getenv("WHET"), "./cmd/whet").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, out)
		}
	}
	m.Run()
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv("WHET"), args...)
	cmd.Dir = shop
	return cmd
}

// whet runs a command in the shop's module, and returns its standard output.
func whet(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("whet %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// serve starts whet web, and returns its address and its process's id.
func serve(t testing.TB, args ...string) (url string, pid int) {
	t.Helper()
	cmd := command(append([]string{"web", "--no-open", "--json"}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var served struct{ URL, Error string }
	if err := json.NewDecoder(out).Decode(&served); err != nil || served.URL == "" {
		t.Fatalf("whet web %v: %v %s", args, err, served.Error)
	}
	return served.URL, cmd.Process.Pid
}

// A page is a browser tab. Anything that it writes to the console fails the test.
type page struct {
	testing.TB
	ctx context.Context
}

func open(t testing.TB, url string) page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // as root it will not start otherwise
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("console: %v", message)
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-done
	})
	p := page{t, ctx}
	p.do(chromedp.EmulateViewport(1366, 768))
	p.visit(url)
	return p
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

func eval[T any](p page, format string, args ...any) T {
	p.Helper()
	expression := fmt.Sprintf(format, args...)
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// until waits for an expression to be true.
func (p page) until(format string, args ...any) {
	p.Helper()
	condition := fmt.Sprintf(format, args...)
	for start := time.Now(); !eval[bool](p, "!!(%s)", condition); time.Sleep(5 * time.Millisecond) {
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
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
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
	return eval[box](p, `((e) => (e.scrollIntoView({block: "nearest"}), (({x, y, width, height}) => ({X: x, Y: y, Width: width, Height: height}))(e.getBoundingClientRect())))
		([...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q)))`, selector, text)
}

func (p page) clickAt(x, y float64) {
	p.Helper()
	p.do(chromedp.MouseClickXY(x, y))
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
		p.do(chromedp.KeyEvent(key))
		p.settle()
	}
}

// tour opens every view, in both themes, and checks that each has drawn.
func (p page) tour(views ...string) {
	p.Helper()
	if got := eval[string](p, `[...document.querySelectorAll("header nav a")].map((a) => a.dataset.view).join(" ")`); got != strings.Join(views, " ") {
		p.Fatalf("the views are %q, want %q", got, views)
	}
	for _, view := range views {
		p.click(fmt.Sprintf("header a[data-view=%s]", view), "")
		p.has(fmt.Sprintf("main[data-view=%s] :is(.card, canvas, svg .box, table)", view))
		if text := p.text("main"); strings.Contains(text, "cannot be shown") || strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
			p.Errorf("the %s view says:\n%s", view, text)
		}
		// It reads a copy, since Chromium warns of a canvas that is read twice.
		const painted = `[...document.querySelectorAll("canvas")].every((c) => {
			const copy = new OffscreenCanvas(c.width, c.height).getContext("2d");
			copy.drawImage(c, 0, 0);
			return copy.getImageData(0, 0, c.width, c.height).data.some((v) => v);
		})`
		for range 2 {
			p.until(painted)
			p.screenshot(view)
			p.press("t")
		}
	}
}

// screenshot keeps a picture for a person to look at, if SCREENSHOTS names a directory.
func (p page) screenshot(view string) {
	p.Helper()
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		earlier, _ := os.ReadDir(dir)
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d-%s.png", len(earlier), view)), picture, 0o666)
	}
	if err != nil {
		p.Fatal(err)
	}
}
