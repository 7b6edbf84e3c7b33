package browsertest

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// record runs a command that stores a run, and returns the run's id.
func record(t *testing.T, args ...string) string {
	t.Helper()
	whet(t, args...)
	return lastRun(t)
}

func lastRun(t *testing.T) string {
	t.Helper()
	var listing struct{ Runs []struct{ ID string } }
	if err := json.Unmarshal([]byte(whet(t, "runs", "--json")), &listing); err != nil {
		t.Fatal(err)
	}
	return listing.Runs[0].ID
}

// export opens a run as a file from disk.
func (p page) export(run string) {
	p.Helper()
	file := filepath.Join(p.TempDir(), "export.html")
	whet(p, "web", "--out", file, run)
	p.visit("file://" + file)
	p.shows(".exported", "includes source code")
}

func TestProfile(t *testing.T) {
	before, after := record(t, "run", "."), record(t, "run", ".", "--", "-items", "300")
	url, _ := serve(t, before)
	p := open(t, url)
	p.tour("overview*", "flame*", "graph*", "top*", "source*", "gc*", "runs*")

	t.Log("A finding is one click from its line, which opens to assembly.")
	p.press("1")
	p.shows(".finding .marked", "text += fmt.Sprintf")
	p.click(".finding:has(.marked) .evidence a[href*='main.receipt']", "Source")
	p.shows(".line:has([aria-expanded=true])", "text += fmt.Sprintf")
	p.shows(".line .badge", "escapes")
	p.shows(".instruction", "runtime.concatstring2")

	t.Log("The table has the terminal's figures.")
	p.visit(url + "#view=top")
	p.click("th a", "Total")
	p.has("th[aria-sort]")
	terminal := regexp.MustCompile(`(?m)^.* main\.receipt\b`).FindString(whet(t, "top", "--cum", "-n", "0", before))
	row := eval[[]string](p, `[...[...document.querySelectorAll(".top tr")].find((r) => r.textContent.includes("main.receipt")).cells].map((c) => c.innerText.trim())`)
	if !strings.Contains(terminal, " "+row[0]+" ") || !strings.Contains(terminal, " "+row[2]+" ") {
		t.Errorf("the page has %q, and the terminal %q", row, terminal)
	}

	t.Log("The flame graph zooms by mouse and by key, and the URL brings it back.")
	p.press("2")
	canvas := p.box("canvas", "")
	p.clickAt(canvas.X+canvas.Width/2, canvas.Y+40)
	zoomed := p.param("zoom")
	p.press("Escape", "ArrowUp", "ArrowDown", "ArrowDown", "Enter")
	if p.param("zoom") == zoomed {
		t.Errorf("the keys did not zoom deeper than %s", zoomed)
	}
	boxes, chosen := eval[string](p, `document.querySelector(".flame").dataset.boxes`), p.text("footer code")
	p.visit(eval[string](p, "location.href"))
	p.has(".flame[data-boxes='" + boxes + "']")
	p.shows("footer code", chosen)
	p.click("input[type=search]", "")
	p.typeText("receipt")
	p.shows(".matches", "1 function,")
	for _, shape := range []string{"Inverted", "Callers and callees"} {
		p.click(".choice button", shape)
		p.has(".flame:not([data-boxes='0'])")
	}

	t.Log("Focus prunes the call graph, and a bad filter is explained.")
	p.visit(url + "#view=graph&nodes=100")
	p.shows(".box", "runtime.gcBgMarkWorker")
	eval[bool](p, `[...document.querySelectorAll(".box")].find((b) => b.textContent.includes("main.receipt")).focus() ?? true`)
	p.press("Enter")
	p.click("footer a", "Focus")
	p.until(`document.querySelector(".box") && !document.querySelector(".graph").textContent.includes("gcBgMarkWorker")`)
	p.visit(url + "#view=flame&focus=(")
	p.shows(".empty", "missing closing )")

	t.Log("Two runs compare.")
	p.visit(url + "#view=runs")
	p.click("input[value='"+before+"']", "")
	p.click("input[value='"+after+"']", "")
	p.click("#compare", "")
	p.shows("footer", "less than the base")
	if p.param("run") != after || p.param("base") != before {
		t.Errorf("compared %s against %s", p.param("run"), p.param("base"))
	}
	p.tour("overview*", "flame", "graph", "top", "source*", "gc", "runs")

	t.Log("Runs are searched, and a new one appears by itself.")
	p.press("/")
	p.typeText("latest")
	p.shows(".empty", "Nothing matches")
	record(t, "run", "--save", "latest", ".", "--", "-items", "7")
	p.until(`document.querySelectorAll("tbody tr").length === 1`)

	p.export(before)
	p.tour("overview", "flame*", "graph", "top", "source", "gc")
	p.press("2", "/")
	p.typeText("receipt")
	p.shows(".matches", "1 function,")
	p.press("Escape", "4", "/", "Escape")
	p.press("1")
	p.click(".finding .evidence a[href*='main.receipt']", "Source")
	p.shows(".instruction", "runtime.concatstring2")
}

func TestTrace(t *testing.T) {
	run := record(t, "run", "--trace", ".")
	url, _ := serve(t, run)
	p := open(t, url)
	p.tour("overview*", "flame", "graph", "top", "source", "timeline*", "gc*", "runs")

	t.Log("A finding jumps to its moment.")
	p.press("1")
	p.click(".evidence a", "Timeline")
	p.param("at")
	p.shows(".details", "Zoom to it")

	t.Log("The keys zoom from the whole trace to microseconds.")
	p.visit(url + "#view=timeline&open=none")
	p.shows(".label", "batch")
	p.shows(".label", "checkout")
	p.typeText(strings.Repeat("w", 50))
	p.has("canvas[aria-label^='1 µs from']")
	p.param("at")
	p.press("Escape")
	p.until(`!location.hash.includes("at=")`)

	t.Log("A click gives a waiting goroutine's stack, and what woke it.")
	// A customer waits for a clerk nearly all its life, so one of a few clicks meets a wait.
	lane := p.box(".label[title*='×600 ']", "")
	for x := 500.0; !strings.Contains(p.text(".details"), "Woken by G"); x += 17 {
		if x > 1000 {
			t.Fatalf("no click found a wait; the last found:\n%s", p.text(".details"))
		}
		p.clickAt(x, lane.Y+lane.Height/2)
	}
	p.shows(".details .frame.own", "main.serve.func")
	followsTheWaker(p)

	t.Log("A narrow window has room for both the lanes and a span's details.")
	p.resize(narrow)
	p.press("f")
	if lanes, details := p.box(".surface", ""), p.box(".details", ""); min(lanes.Width, details.Width) < 0.9*narrow || lanes.Height < 200 {
		t.Errorf("the lanes are at %v, and the details at %v", lanes, details)
	}
	p.screenshot("span-narrow")
	p.resize(wide)

	p.export(run)
	p.tour("overview", "flame", "graph", "top", "source", "timeline", "gc")
	p.press("1")
	p.click(".evidence a", "Timeline")
	p.shows(".details", "Zoom to it")
	p.press("/")
	p.typeText("G1")
	p.press("Enter")
	p.shows(".details", "G1, ")
}

// followsTheWaker goes from the selected wait to the run that ended it, and back by the goroutine's number.
func followsTheWaker(p page) {
	p.Helper()
	woken, waker := regexp.MustCompile(`G\d+, `).FindString(p.text(".details")), p.text(".details .link")
	p.accessible()
	p.screenshot("span")
	p.click(".details .link", "")
	p.shows(".details", waker+", running for")
	p.press("/")
	p.typeText(strings.TrimSuffix(woken, ", "))
	p.press("Enter")
	p.shows(".details", woken)
}

func TestBenchmarks(t *testing.T) {
	record(t, "bench", "--budget", "100ms", "--bench", "Receipt/n=4$", "--save", "first", ".")
	compared := record(t, "bench", "--budget", "100ms", "--bench", "Receipt/n=4$", "--base", "first", "--fail-over", "10000%", ".")
	curves := record(t, "bench", "--budget", "50ms", "--cpu", "1,2", ".")
	url, _ := serve(t, compared)
	p := open(t, url)
	p.tour("benchmarks*", "runs")
	p.press("1")
	p.has(".interval")
	p.shows(".card:has(canvas)", "Those above each other are a pair")
	p.shows(".card:has(canvas)", "History of Receipt/n=4")
	p.click(".choice button", "allocs/op")
	p.shows(".badge", "same")
	p.shows(".verdict", "Gate ")

	p.export(curves)
	p.tour("benchmarks")
	p.shows(".card:has(canvas)", "Growth with size")
	p.shows(".card:has(canvas)", "Speed-up with cores")

}

func TestLoad(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := free.Addr().String()
	free.Close()
	url, _ := serve(t, record(t, "run", "--trace", "--load", "http://"+addr+"/", "-z", "500ms", ".", "--", "-addr", addr))
	p := open(t, url)
	p.tour("overview*", "load*", "flame", "graph", "top", "source", "timeline", "gc", "runs")
	p.press("1")
	p.shows(".card:has(.split):has(.state)", "Where a request's time goes")
	p.press("2")
	p.shows(".card:has(canvas)", "the server's collections")
	p.shows("td", "status 200")
	p.shows(".sheet", "whet run --trace --load http://"+addr)

	t.Log("With nothing answering there are failures, and no percentiles.")
	whet(t, "load", "-z", "200ms", "--rate", "100", "http://"+addr+"/")
	p.visit(url + "#run=" + lastRun(t))
	p.tour("load*", "runs")
	p.press("1")
	p.shows(".card:has(canvas)", "Failures over time")
	if text := p.text("main"); strings.Contains(text, "p99") {
		t.Errorf("the page says:\n%s", text)
	}

}

// A search takes too long to repeat here, so these are what earlier ones stored.
func TestStoredSearches(t *testing.T) {
	p := page{t, startChromium(t)}
	p.must(p.browser.resize(wide, height))
	for _, c := range []struct {
		dir, view, title string
		cards            []string
	}{
		{"fix", "fix", "split", []string{"text.WriteString(field)", "--accept sliceinsert-", "shares no memory", "Left alone", "It compiles."}},
		{"oldfix", "fix", "./examples/words", []string{"bufio.NewReader", "Tests pass"}}, // from before fix stored a proof
		{"bisect", "bisect", "split", []string{"Write Join out by hand <b>", "text += field", "Time along the history"}},
		{"tune", "tune", "shop", []string{"Time against memory"}},
	} {
		dir, _ := filepath.Abs(filepath.Join("testdata", c.dir))
		url, _ := serve(t, dir)
		p.visit(url)
		p.showsAll(map[string][]string{".title": {c.title}, ".card": c.cards})
		p.tour(c.view+"*", "runs")
	}
}

func TestSlowTests(t *testing.T) {
	url, _ := serve(t, record(t, "run", "--test", "ClosingTime"))
	p := open(t, url)
	p.shows("tr:has(.split [title^=sleeps])", "TestClosingTime")
	p.audit("suite")
}

func TestHolders(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("whet reads another process's heap on Linux only")
	}
	whetIn(t, repository, 0, "run", "--profile", "holders", "./examples/retained", "--", "-leak", "-count", "20000")
	url, _ := serve(t, lastRun(t))
	p := open(t, url)
	p.shows(".card:has(.meter) .changed b", "main.")
	p.audit("holders")
	p.click(".evidence a", "Every path")
	p.has(".flame:not([data-boxes='0'])")
	p.shows("footer", "held_space")
	p.screenshot("holders-flame")
}

func TestNamesStayText(t *testing.T) {
	const name = `</script><img src=x onerror=console.error(1)><!--`
	file := filepath.Join(t.TempDir(), "stacks.txt")
	if err := os.WriteFile(file, []byte("main.main;"+name+" 5\nmain.main;main.f 3\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	url, _ := serve(t, file)
	p := open(t, url)
	check := func() {
		for _, key := range []string{"2", "3", "5", "4"} {
			if p.press(key); eval[bool](p, `!!document.querySelector("img")`) {
				t.Errorf("the name became an element in view %s", key)
			}
		}
		p.shows(".top code", name)
	}
	check()
	p.export(file)
	check()

	t.Setenv("WHET_HOME", t.TempDir())
	url, _ = serve(t)
	p.visit(url)
	p.shows(".empty", "No stored runs yet")
	p.visit(url + "#run=gone")
	p.shows(".empty", "no stored run")
}
