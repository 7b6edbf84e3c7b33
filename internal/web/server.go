package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"
)

//go:embed assets
var assets embed.FS

// page is the document, to be given what goes in its head and in its body.
const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>whet</title>
%s
<link rel="icon" href="data:image/svg+xml,%%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 20 20'%%3E%%3Cpath fill='%%23e8870e' d='M1 3h18v4H1zM1 8h13v4H1zM1 13h7v4H1z'/%%3E%%3C/svg%%3E">
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
%s
</body>
</html>
`

// basePolicy allows nothing but the icon. A page adds its script and its style.
const basePolicy = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'"

// Serve answers on a listener until the context ends. The host is that which
// the user asked to listen on.
func (s *Site) Serve(ctx context.Context, listener net.Listener, host string) error {
	server := &http.Server{
		Handler:           s.Handler(host, Exposed(listener)),
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Exposed reports whether other machines can reach a listener.
func Exposed(listener net.Listener) bool {
	address, ok := listener.Addr().(*net.TCPAddr)
	return !ok || !address.IP.IsLoopback()
}

// Handler serves the page and its questions to requests for this machine.
func (s *Site) Handler(host string, exposed bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, page, `<link rel="stylesheet" href="assets/page.css">`, `<script src="assets/page.js"></script>`)
	})
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.HandleFunc("GET /api/{question}", s.serveAnswer)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", basePolicy+"; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch from := r.Header.Get("Sec-Fetch-Site"); {
		case !ownHost(r.Host, host, exposed):
			http.Error(w, "whet answers only to localhost, or to the host given with --addr.", http.StatusForbidden)
		case r.URL.Path != "/" && (from == "cross-site" || from == "same-site"):
			http.Error(w, "whet answers only its own page.", http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// ownHost reports whether a Host header names this machine. Any other name may
// be one that a foreign page has pointed here, to read answers as its own.
func ownHost(header, listening string, exposed bool) bool {
	name, _, err := net.SplitHostPort(header)
	if err != nil {
		name = strings.Trim(header, "[]")
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return exposed || address.IsLoopback()
	}
	machine, _ := os.Hostname()
	return name != "" && (strings.EqualFold(name, "localhost") || strings.EqualFold(name, listening) || exposed && strings.EqualFold(name, machine))
}

// A reply is an answer, or why there is none. The latter is for the page to
// show, as with a mistyped filter, so it is not a failure of the request.
type reply struct {
	Answer json.RawMessage `json:"answer,omitempty"`
	Error  string          `json:"error,omitempty"`
}

func (s *Site) reply(name string, answer any, err error) reply {
	var encoded bytes.Buffer
	if e, _ := endpointOf(name); err == nil && e.bulky {
		err = json.NewEncoder(&encoded).Encode(answer)
	} else if err == nil {
		err = s.options.Encode(&encoded, answer)
	}
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{Answer: encoded.Bytes()}
}

func (s *Site) serveAnswer(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("question")
	if _, ok := endpointOf(name); !ok {
		http.NotFound(w, r)
		return
	}
	answer, err := s.ask(r.Context(), name, r.URL.Query())
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.reply(name, answer, err)) // it fails only if the page has gone
}
