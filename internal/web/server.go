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
	"time"

	"github.com/whet/whet/internal/store"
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

// Serve answers on a listener until the context ends.
func (s *Site) Serve(ctx context.Context, listener net.Listener, guard Guard) error {
	server := &http.Server{
		Handler:           s.Handler(guard),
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

// Handler serves the page and its questions to the requests that the guard lets in.
func (s *Site) Handler(guard Guard) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, page, `<link rel="stylesheet" href="assets/page.css`+guard.Query()+`">`, `<script src="assets/page.js`+guard.Query()+`"></script>`)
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
		if status, text := guard.refusal(r); status != 0 {
			http.Error(w, text, status)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// A reply is an answer, or why there is none. The latter is for the page to
// show, as with a mistyped filter, so it is not a failure of the request.
type reply struct {
	Answer json.RawMessage `json:"answer,omitempty"`
	Error  string          `json:"error,omitempty"`
}

func (s *Site) reply(name string, answer any, err error) reply {
	var encoded bytes.Buffer
	e, _ := endpointOf(name)
	if err == nil && e.bulky {
		err = json.NewEncoder(&encoded).Encode(answer)
	} else if err == nil {
		err = s.options.Encode(&encoded, answer)
	}
	if err != nil {
		return reply{Error: err.Error()}
	}
	if e.stored {
		return reply{Answer: store.Conceal(encoded.Bytes())}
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
