package endpoint

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Access is what a server may ask of a client. Its zero value is usable.
type Access struct {
	Header http.Header
	TLS    *tls.Config
}

// TLSFiles are the user's TLS options.
type TLSFiles struct {
	CA, Cert, Key string // PEM files; Key may be left out if Cert holds it
	Insecure      bool
}

// Config reads the files.
func (f TLSFiles) Config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: f.Insecure}
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", f.CA)
		}
	}
	if f.Cert == "" && f.Key != "" {
		return nil, errors.New("--key needs --cert")
	}
	if f.Key == "" {
		f.Key = f.Cert
	}
	if f.Cert != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// TLSRemedy says what to do about a certificate that cannot be verified.
const TLSRemedy = "give its authority with --cacert FILE, or skip the check with --insecure"

// A StatusError is an answer other than 200 OK.
type StatusError struct {
	Code    int
	Message string // the start of the body, scrubbed
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
	if e.Message != "" {
		text += " (" + e.Message + ")"
	}
	if e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden {
		text += `; give credentials with -H "Authorization: ..." or -a USER:PASSWORD`
	}
	return text
}

// ErrCutOff means that the server closed the connection before its answer was whole.
var ErrCutOff = errors.New("the server closed the connection before it had answered in full")

// errUnreachable is wrapped by the error for a connection that could not be made.
var errUnreachable = errors.New("cannot connect")

// Fetch copies the answer to a request to w: a GET, or a POST if there is a
// body. It uses the environment's proxy, and follows redirects only within the
// URL's origin. An answer over limit bytes is an error, and no error holds a
// credential.
func (a Access) Fetch(ctx context.Context, u *url.URL, body []byte, w io.Writer, limit int64) error {
	req := NewRequest(http.MethodGet, u, a.Header).WithContext(ctx)
	if body != nil {
		req.Method, req.ContentLength = http.MethodPost, int64(len(body))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		req.Body, _ = req.GetBody()
	}
	// The transport decodes a compressed answer only if it asked for one itself.
	req.Header.Del("Accept-Encoding")
	resp, err := a.do(req)
	if err != nil {
		return explain(err, req)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return &StatusError{Code: resp.StatusCode, Message: excerpt(resp, req)}
	}
	n, err := io.Copy(w, io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return explain(err, req)
	}
	if n > limit {
		return fmt.Errorf("the answer is over the limit of %d MiB", limit>>20)
	}
	return nil
}

// Chunks collects an answer in memory. A bytes.Buffer would copy all that it
// holds each time that it grew, and take seconds to reach a limit.
type Chunks [][]byte

func (c *Chunks) Write(p []byte) (int, error) {
	*c = append(*c, bytes.Clone(p))
	return len(p), nil
}

// Bytes returns all that was written.
func (c *Chunks) Bytes() []byte { return bytes.Join(*c, nil) }

// do sends a request by whichever version of HTTP the server speaks.
func (a Access) do(req *http.Request) (*http.Response, error) {
	const patience = 10 * time.Second
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext, TLSHandshakeTimeout: patience,
		TLSClientConfig: a.TLS.Clone(), DisableKeepAlives: true, ForceAttemptHTTP2: true,
	}
	client := http.Client{CheckRedirect: stayAtOrigin, Transport: transport}
	resp, err := client.Do(req)
	if err == nil || req.URL.Scheme != "http" || !rebuffed(err) {
		return resp, err
	}
	// Without TLS there is no handshake in which to agree on HTTP/2.
	if proxy, _ := transport.Proxy(req); proxy != nil {
		return nil, err
	}
	plain := &http.Transport{DialContext: transport.DialContext, DisableKeepAlives: true, Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	if client.Transport = plain; req.GetBody != nil {
		req = req.Clone(req.Context())
		req.Body, _ = req.GetBody()
	}
	if resp, againErr := client.Do(req); againErr == nil {
		return resp, nil
	}
	return nil, err
}

// rebuffed reports whether a server hung up, or answered with something other than HTTP/1.
func rebuffed(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return op != nil && op.Op == "read" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "malformed HTTP")
}

// MaxRedirects is how many redirects one request may take.
const MaxRedirects = 10

func stayAtOrigin(req *http.Request, via []*http.Request) error {
	if !SameOrigin(req.URL, via[0].URL) {
		return fmt.Errorf("the server redirects to %s://%s, and whet contacts only the addresses that it is given; name that one if you mean it", req.URL.Scheme, req.URL.Host)
	}
	if len(via) > MaxRedirects {
		return errors.New("the server redirects in a circle")
	}
	return nil
}

func excerpt(resp *http.Response, req *http.Request) string {
	const longest = 300
	data, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	// Scrubbed before it is cut, or half a credential could be left.
	text := []rune(strings.Join(strings.Fields(Scrub(string(data), req)), " "))
	if len(text) > 0 && text[0] == '<' {
		return ""
	}
	return string(text[:min(len(text), longest)])
}

func explain(err error, req *http.Request) error {
	if ctx := req.Context(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // without the URL
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; %s", err, TLSRemedy)
	}
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case op != nil && op.Op == "proxyconnect":
		return fmt.Errorf("%w to the proxy (%w); check HTTP_PROXY and HTTPS_PROXY, or add the host to NO_PROXY", errUnreachable, op.Err)
	case op != nil && op.Op == "dial":
		return fmt.Errorf("%w (%w); check the address, and that the server is running", errUnreachable, op.Err)
	case op != nil && op.Op == "read", errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCutOff
	case strings.HasPrefix(err.Error(), "stream error"): // how HTTP/2 hangs up
		return ErrCutOff
	}
	return errors.New(Scrub(err.Error(), req))
}
