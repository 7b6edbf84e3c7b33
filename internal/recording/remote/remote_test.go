package remote_test

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/remote"
	"github.com/whet/whet/internal/store"
)

const secret = "hunter2hunter2"

type silence struct{}

func (silence) Step(string, ...any) {}

// sampled returns a profile of one stack that has the value in each "type/unit".
func sampled(value int64, types ...string) *profile.Profile {
	function := &profile.Function{ID: 1, Name: "main.work", Filename: "/src/app/main.go"}
	location := &profile.Location{ID: 1, Line: []profile.Line{{Function: function, Line: 7}}}
	p := &profile.Profile{Function: []*profile.Function{function}, Location: []*profile.Location{location}, DurationNanos: 1e9}
	sample := &profile.Sample{Location: p.Location}
	for _, t := range types {
		name, unit, _ := strings.Cut(t, "/")
		p.SampleType, sample.Value = append(p.SampleType, &profile.ValueType{Type: name, Unit: unit}), append(sample.Value, value)
	}
	if value > 0 {
		p.Sample = append(p.Sample, sample)
	}
	return p
}

// serve returns a URL with credentials in it.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//me:"+secret+"@", 1)
}

// process stands in for one that had allocated 1000 and allocates 10 during a CPU profile.
func process(cpu time.Duration) http.HandlerFunc {
	allocated := int64(1000)
	return func(w http.ResponseWriter, r *http.Request) {
		p := sampled(0, "contentions/count", "delay/nanoseconds")
		switch path.Base(r.URL.Path) {
		case "profile":
			p, allocated = sampled(int64(cpu), "cpu/nanoseconds"), allocated+10
		case "heap":
			p = sampled(allocated, "alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes")
		case "goroutine":
			p = sampled(3, "goroutine/count")
		}
		_ = p.Write(w)
	}
}

// record fails the test if the secret reaches an error or the store.
func record(t *testing.T, urls ...string) (*recording.Recording, error) {
	s := store.Store{Dir: t.TempDir()}
	access := endpoint.Access{Header: http.Header{"X-Key": {secret}, "Accept-Encoding": {"gzip"}}, TLS: &tls.Config{InsecureSkipVerify: true}}
	run, err := remote.Record(t.Context(), s, remote.Request{URLs: urls, Access: access, Duration: time.Second, Progress: silence{}})
	if err != nil {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("the error holds a credential: %v", err)
		}
		return nil, err
	}
	_ = fs.WalkDir(os.DirFS(run.Dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, _ := run.ReadFile(name); bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s holds a credential", name)
		}
		return nil
	})
	return recording.OfRun(run)
}

func total(t *testing.T, rec *recording.Recording, kind, sampleType string) int64 {
	p, err := rec.Profile(kind)
	if p == nil {
		t.Fatalf("no %s profile: %v", kind, err)
	}
	return p.Total(p.TypeIndex(sampleType))
}

func TestServersMergeOverTheWindow(t *testing.T) {
	down := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	rec, err := record(t, serve(t, process(time.Second)), down, serve(t, process(time.Millisecond))+"/debug/pprof/?token="+secret)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(total(t, rec, "cpu", "cpu"), total(t, rec, "allocs", "alloc_space"), total(t, rec, "heap", "inuse_space"), total(t, rec, "goroutine", "goroutine"))
	if got != "1001000000 20 2020 6" || rec.Title != "2 of 3 servers" {
		t.Errorf("%s: %s", rec.Title, got)
	}
	for _, want := range []string{"{server-failed ", "{idle ", "SetBlockProfileRate"} {
		if !strings.Contains(fmt.Sprint(rec.Warnings), want) {
			t.Errorf("no %q in %v", want, rec.Warnings)
		}
	}
}

func TestEachFaultHasItsRemedy(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for want, fault := range map[string]http.HandlerFunc{
		`import _ "net/http/pprof"`: http.NotFound,
		`answered with "hello"`:     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") },
		"already in progress": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Could not enable CPU profiling: cpu profiling already in use", http.StatusInternalServerError)
		},
		"shorter --duration": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "profile duration exceeds server's WriteTimeout", http.StatusBadRequest)
		},
		"without a write timeout": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"give credentials": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad key "+r.Header.Get("X-Key"), http.StatusUnauthorized)
		},
		"only the addresses": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
	} {
		if _, err := record(t, serve(t, fault)+"/debug/pprof/profile"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// standIn is an older server. It answers only SelectMergeProfile,
// as Pyroscope's querier.proto describes it.
func standIn(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != secret || r.Header.Get("X-Scope-OrgID") != "team" {
		http.Error(w, "no org id", http.StatusUnauthorized)
		return
	}
	if r.Method != "POST" || r.URL.Path != "/prefix/querier.v1.QuerierService/SelectMergeProfile" || r.Header.Get("Content-Type") != "application/proto" {
		http.NotFound(w, r)
		return
	}
	texts, numbers := map[protowire.Number]string{}, map[protowire.Number]uint64{}
	for body, _ := io.ReadAll(r.Body); len(body) > 0; {
		field, wire, n := protowire.ConsumeTag(body)
		if body = body[n:]; wire == protowire.BytesType {
			texts[field], n = protowire.ConsumeString(body)
		} else {
			numbers[field], n = protowire.ConsumeVarint(body)
		}
		body = body[n:]
	}
	var milliseconds int64
	if texts[2] == `{service_name="api",region="eu"}` {
		milliseconds = int64(numbers[4] - numbers[3])
	}
	id := strings.Split(texts[1], ":")
	_ = sampled(milliseconds*1e6, id[1]+"/"+id[2]).WriteUncompressed(w)
}

func TestPyroscope(t *testing.T) {
	base := strings.Replace(serve(t, standIn), "http", "pyroscope", 1) + `/prefix?labels={region="eu"}&from=2d&until=47h`
	rec, err := record(t, base+"&service=api&tenant=team")
	if err != nil {
		t.Fatal(err)
	}
	hour := int64(time.Hour)
	if got := fmt.Sprint(total(t, rec, "cpu", "cpu"), total(t, rec, "cpu", "samples"), total(t, rec, "allocs", "alloc_space")); got != fmt.Sprint(hour, 360000, hour) {
		t.Error(got)
	}
	for params, want := range map[string]string{
		"&service=api":               "&tenant=ID",
		"&service=other&tenant=team": "no profile matches",
		"&token=" + secret:           "takes only service",
	} {
		if _, err := record(t, base+params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", params, err, want)
		}
	}
}

func TestDownload(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) })
	if remote.IsFile(base+"/debug/pprof") || !remote.IsFile(base+"/ci/cpu.pprof?sig=1") {
		t.Error("a server and a file are not told apart")
	}
	name, err := remote.Download(t.Context(), base+"/ci/cpu.pprof?sig=1", endpoint.Access{}, t.TempDir())
	if data, _ := os.ReadFile(name); string(data) != "/ci/cpu.pprof" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestALoginPageIsNoRecording(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><title>\n Sign in</title>") })
	for _, handler := range []string{"", "trace", "profile", "heap"} {
		_, err := record(t, base+"/debug/pprof/"+handler)
		if err == nil || !strings.Contains(err.Error(), `a page titled "Sign in"`) || strings.Contains(err.Error(), "import") {
			t.Errorf("%s: %v", handler, err)
		}
	}
}

func TestServerBehindGzipThatSpeaksOnlyHTTP2(t *testing.T) {
	for _, secure := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ProtoMajor != 2 {
				t.Errorf("the request came by %s", r.Proto)
			}
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			_, _ = sampled(7, "goroutine/count").Write(zipped), zipped.Close()
		}))
		defer server.Close()
		if server.EnableHTTP2 = secure; secure {
			server.StartTLS()
		} else {
			server.Config.Protocols = new(http.Protocols)
			server.Config.Protocols.SetUnencryptedHTTP2(true)
			server.Start()
		}
		rec, err := record(t, server.URL+"/debug/pprof/goroutine")
		if err != nil || total(t, rec, "goroutine", "goroutine") != 7 {
			t.Errorf("TLS %v: %v", secure, err)
		}
	}
}

func TestTheWindowIsAsAskedOrSaidToBeShort(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == "profile" {
			_ = sampled(1e9, "cpu/nanoseconds").Write(w) // of 1 s, whatever was asked
		} else {
			fmt.Fprint(w, "go 1.26 trace of ", r.FormValue("seconds"))
		}
	})
	stored := func(url string) *store.Run {
		run, err := remote.Record(t.Context(), store.Store{Dir: t.TempDir()}, remote.Request{URLs: []string{base + url}, Progress: silence{}})
		if err != nil {
			t.Fatal(err)
		}
		return run
	}
	if trace, _ := stored("/debug/pprof/trace?seconds=0.5").ReadFile("trace.out"); string(trace) != "go 1.26 trace of 0.5" {
		t.Errorf("got %q", trace)
	}
	for url, want := range map[string]string{"profile?seconds=5": "covers only 1", "trace?seconds=3600": "The trace of"} {
		if warnings := stored("/debug/pprof/" + url).Warnings; len(warnings) != 1 || warnings[0].Kind != "cut-short" || !strings.Contains(warnings[0].Message, want) {
			t.Errorf("%s: %v", url, warnings)
		}
	}
}

func TestPyroscopesPresentCallAndOwnPeriod(t *testing.T) {
	const period = 4e6 // 250 Hz
	for _, stated := range []int64{period, 1e9} {
		base := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); path.Base(r.URL.Path) != "SelectMergeStacktraces" || !bytes.HasSuffix(body, []byte{6 << 3, 4}) {
				t.Errorf("%s was asked %q", r.URL, body)
			}
			p := sampled(15*period, "cpu/nanoseconds")
			p.Period = stated
			p.Sample = append(p.Sample, &profile.Sample{Location: append(p.Location, p.Location...), Value: []int64{7 * period}})
			var data bytes.Buffer
			_ = p.WriteUncompressed(&data)
			wrap := func(field protowire.Number, message []byte) []byte {
				return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), message)
			}
			_, _ = w.Write(wrap(5, wrap(1, data.Bytes())))
		})
		rec, err := record(t, strings.Replace(base, "http", "pyroscope", 1)+"?service=api&profile=cpu")
		if err != nil || total(t, rec, "cpu", "samples") != 22 {
			t.Errorf("with a period of %d: %v", stated, err)
		}
	}
}
