package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"
)

// maxSeconds bounds the time for which one request can keep a profile running.
const maxSeconds = 3600

// Handler serves profiles under the names that net/http/pprof gives them, but
// unlike that package puts nothing on [http.DefaultServeMux]:
//
//	mux.Handle("/debug/pprof/", profile.Handler())
//
// The last element of the path names the profile. These record for ?seconds=N:
//
//	profile  CPU, by default for 30 seconds
//	clock    wall-clock time, as for [ClockProfile], by default for 30 seconds
//	trace    an execution trace, by default for 1 second
//
// Any other is one of [pprof.Profiles], as it now stands; ?debug=N asks for
// text, and ?gc=1 for a collection first. Block and mutex profiles stay empty
// until the program sets their rates.
//
// Profiles disclose a program's structure and slow it down, and the handler
// asks for no credentials: serve it only where others cannot reach.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Type", "application/octet-stream")
	switch name := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]; name {
	case "":
		w.Header().Set("Content-Type", plainText)
		fmt.Fprint(w, "profile?seconds=30\nclock?seconds=30\ntrace?seconds=1\n")
		for _, p := range pprof.Profiles() {
			fmt.Fprintln(w, p.Name())
		}
	case "profile":
		serveSpan(w, r, cpuMode, "30")
	case "clock":
		serveSpan(w, r, clockMode, "30")
	case "trace":
		serveSpan(w, r, traceMode, "1")
	default:
		serveSnapshot(w, r, name)
	}
}

const plainText = "text/plain; charset=utf-8"

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("X-Go-Pprof", "1") // so that pprof shows the message
	http.Error(w, fmt.Sprintf(format, args...), status)
}

func serveSpan(w http.ResponseWriter, r *http.Request, m mode, defaultSeconds string) {
	seconds, err := strconv.ParseFloat(cmp.Or(r.FormValue("seconds"), defaultSeconds), 64)
	if err != nil || !(seconds > 0 && seconds <= maxSeconds) {
		refuse(w, http.StatusBadRequest, "seconds must be a number above 0 and at most %d", maxSeconds)
		return
	}
	duration := time.Duration(seconds * float64(time.Second))
	if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(duration + server.WriteTimeout)) // or the client sees the timeout
	}
	stop, err := m.streamer()(w)
	if err != nil {
		refuse(w, http.StatusConflict, "cannot start %s: %v", m.description(), err)
		return
	}
	defer stop()
	select {
	case <-time.After(duration):
	case <-r.Context().Done():
	}
}

func serveSnapshot(w http.ResponseWriter, r *http.Request, name string) {
	p := pprof.Lookup(name)
	debug, err := strconv.Atoi(cmp.Or(r.FormValue("debug"), "0"))
	switch {
	case p == nil:
		refuse(w, http.StatusNotFound, "there is no %q profile", name)
		return
	case err != nil:
		refuse(w, http.StatusBadRequest, "debug must be 0, 1 or 2")
		return
	case r.FormValue("seconds") != "":
		refuse(w, http.StatusBadRequest, "the %s profile takes no seconds: fetch it twice, and give the first as --base", name)
		return
	case debug != 0:
		w.Header().Set("Content-Type", plainText)
	}
	if gc, _ := strconv.ParseBool(r.FormValue("gc")); gc {
		runtime.GC()
	}
	var data bytes.Buffer
	if err := p.WriteTo(&data, debug); err != nil {
		refuse(w, http.StatusInternalServerError, "%v", err)
		return
	}
	_, _ = data.WriteTo(w) // a client that has gone cannot be told
}
