package browsertest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A firefox is driven through Marionette, which is built into it: WebDriver's
// commands as JSON over TCP, each after its length and a colon.
type firefox struct {
	conn net.Conn
	in   *bufio.Reader
}

// preferences let Marionette choose its port, and keep the browser from the network.
const preferences = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("general.smoothScroll", false);
`

func startFirefox(t testing.TB) browser {
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(cmp.Or(os.Getenv("FIREFOX"), "firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	f := &firefox{}
	t.Cleanup(func() {
		// Quitting ends its other processes too, which would go on writing to the profile.
		if f.conn == nil || f.call("Marionette:Quit", object{}, nil) != nil {
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	})
	for start := time.Now(); f.conn == nil; time.Sleep(50 * time.Millisecond) {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			f.conn, _ = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		if time.Since(start) > 2*time.Minute {
			t.Fatal("Firefox did not start")
		}
	}
	f.in = bufio.NewReader(f.conn)
	var greeting object
	err := f.receive(&greeting)
	if err == nil {
		err = f.call("WebDriver:NewSession", object{}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

type object = map[string]any

func (f *firefox) receive(message any) error {
	var size int64
	if _, err := fmt.Fscanf(f.in, "%d:", &size); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(f.in, size))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, message)
}

func (f *firefox) call(command string, parameters object, result any) error {
	data, err := json.Marshal([]any{0, 1, command, parameters})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(data), data); err != nil {
		return err
	}
	var failure struct{ Error, Message string }
	if err := f.receive(&[]any{nil, nil, &failure, &struct{ Value any }{result}}); err != nil {
		return err
	}
	if failure.Error != "" {
		return fmt.Errorf("%s: %s: %s", command, failure.Error, failure.Message)
	}
	return nil
}

func (f *firefox) navigate(url string) error {
	return f.call("WebDriver:Navigate", object{"url": url}, nil)
}

func (f *firefox) resize(width, height int) error {
	return f.call("WebDriver:SetWindowRect", object{"width": width, "height": height}, nil)
}

func (f *firefox) evaluate(expression string, result any) error {
	return f.call("WebDriver:ExecuteScript", object{"script": "return (" + expression + ")", "args": []any{}}, result)
}

func (f *firefox) act(device string, actions ...object) error {
	return f.call("WebDriver:PerformActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (f *firefox) click(x, y float64) error {
	return f.act("pointer", object{"type": "pointerMove", "x": int(x), "y": int(y)},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) press(key string) error {
	// WebDriver writes the keys that type nothing as characters for private use.
	key = cmp.Or(map[string]string{
		"Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "PageDown": "\ue00f", "End": "\ue010",
		"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
	}[key], key)
	return f.act("key", object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
}

func (f *firefox) screenshot() (picture []byte, err error) {
	err = f.call("WebDriver:TakeScreenshot", object{"full": false}, &picture)
	return picture, err
}
