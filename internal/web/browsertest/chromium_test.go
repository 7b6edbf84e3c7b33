package browsertest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

type chromium struct{ ctx context.Context }

// startChromium opens a tab in which anything written to the console fails the test.
func startChromium(t testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-smooth-scrolling", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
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
	return chromium{ctx}
}

func (c chromium) navigate(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }

func (c chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c chromium) evaluate(expression string, result any) error {
	text, err := chromedp.Run(c.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(JSON.stringify)", chromedp.EvalAwaitPromise))
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), result)
}

func (c chromium) click(x, y float64) error { return chromedp.Do(c.ctx, chromedp.MouseClickXY(x, y)) }

// press sends a key's text with the key itself, as a keyboard does. chromedp.KeyEvent
// sends it afterwards, so that "/" would both open the search and be typed into it.
func (c chromium) press(key string) error {
	code := []rune(key)[0]
	for r, known := range kb.Keys {
		if len(key) > 1 && known.Key == key {
			code = r
		}
	}
	events := kb.Encode(code)
	down, up := *events[0], *events[len(events)-1]
	down.Text = events[1].Text
	return chromedp.Do(c.ctx, chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		_, downErr := cdp.Call(ctx, tab, input.DispatchKeyEvent, down)
		_, upErr := cdp.Call(ctx, tab, input.DispatchKeyEvent, up)
		return errors.Join(downErr, upErr)
	}))
}

func (c chromium) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
}
