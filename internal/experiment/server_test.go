package experiment_test

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
)

// TestLoadedChild is the server that TestCommandsUnderLoad starts.
func TestLoadedChild(t *testing.T) {
	address, mode, ok := strings.Cut(os.Getenv("WHET_TEST_SERVER"), " ")
	if !ok {
		t.Skip("runs only as a child")
	}
	t.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if mode == "failing" {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			time.Sleep(30 * time.Millisecond)
		}
	})))
}

func TestCommandsUnderLoad(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	plan := &load.Plan{Requests: []load.Request{{Method: "GET", URL: &url.URL{Scheme: "http", Host: address}}}, Count: 10, Workers: 2, Timeout: time.Minute}
	side := func(mode string) experiment.Command {
		return experiment.Command{Label: mode, Load: plan, Command: proc.Command{
			Path: os.Args[0], Args: []string{"-test.run=^TestLoadedChild$"}, Env: []string{"WHET_TEST_SERVER=" + address + " " + mode}}}
	}
	r, err := experiment.Commands(t.Context(), experiment.Plan{Rounds: 1}, "server", []experiment.Command{side("sleeping"), side("failing")})
	if err != nil || len(r.Failures) != 1 || r.Failures[0].Label != "failing" {
		t.Fatalf("failures %v, error %v", r.Failures, err)
	}
	median := func(unit string) time.Duration { return time.Duration(r.Sample(unit, "sleeping").Median) }
	if latency, cpu := median(experiment.Time), median(experiment.CPUTime); latency < 30*time.Millisecond || cpu <= 0 || cpu > median(experiment.RunCPU)/9 {
		t.Errorf("a request took %v, and %v of the run's %v of CPU", latency, cpu, median(experiment.RunCPU))
	}
}
