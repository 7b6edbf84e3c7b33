// Package endpoint holds what whet needs to reach an HTTP server, and keeps the
// credentials among that out of everything that is printed or stored.
package endpoint

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// IsURL reports whether an argument is a URL rather than a file or a package.
func IsURL(arg string) bool {
	scheme, _, ok := strings.Cut(arg, "://")
	return ok && !strings.ContainsAny(scheme, `/\.`)
}

// Parse reads an HTTP or HTTPS URL, in which "http://" may be left out. Its
// errors do not quote the text, since a password in it cannot be told apart.
func Parse(text string) (*url.URL, error) {
	if !IsURL(text) {
		if strings.HasPrefix(text, ":") {
			text = "localhost" + text
		}
		text = "http://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "":
		return nil, errors.New("the URL is malformed; write it as http://HOST:PORT/PATH, and percent-encode any of / ? # % in a password")
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("a URL must start with http:// or https://, not %s://", u.Scheme)
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

// Name returns a URL as it may be shown: without its user, its password and the
// values in its query, any of which may be a credential.
func Name(u *url.URL) string {
	name := u.Scheme + "://" + u.Host + u.EscapedPath()
	var keys []string
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if key, _, ok := strings.Cut(pair, "="); ok {
			keys = append(keys, key+"="+hidden)
		}
	}
	if keys == nil {
		return name
	}
	return name + "?" + strings.Join(keys, "&")
}

const hidden = "…"

// Address returns the host and port to dial for a URL.
func Address(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && Address(a) == Address(b) }

// Loopback reports whether a URL names this machine by its loopback interface.
func Loopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// ParseHeader reads "Name: value". Its error does not quote the text.
func ParseHeader(text string) (name, value string, err error) {
	name, value, ok := strings.Cut(text, ":")
	notToken := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/;<=>?@[\]{}`, r) }
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\t' }
	if value = strings.TrimSpace(value); !ok || name == "" || strings.ContainsFunc(name, notToken) || strings.ContainsFunc(value, control) {
		return "", "", errors.New(`a header must be one line of the form "Name: value"`)
	}
	return http.CanonicalHeaderKey(name), value, nil
}

// Basic returns the Authorization header for "user:password".
func Basic(credentials string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

// NewRequest returns a request without a body. It moves the URL's user and a
// Host header to where a transport looks for them.
func NewRequest(method string, u *url.URL, header http.Header) *http.Request {
	bare := *u
	bare.User = nil
	req := &http.Request{Method: method, URL: &bare, Header: header.Clone(), Host: header.Get("Host")}
	if req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Del("Host")
	if u.User != nil && req.Header.Get("Authorization") == "" {
		password, _ := u.User.Password()
		req.SetBasicAuth(u.User.Username(), password)
	}
	return req
}

// Scrub removes from text, which a server or a library wrote, whatever in the
// request may be a credential.
func Scrub(text string, req *http.Request) string {
	const shortest = 4 // below which ordinary words and numbers would be lost
	secrets := []string{req.URL.RawQuery}
	if user, password, ok := req.BasicAuth(); ok {
		secrets = append(secrets, user, password)
	}
	for key, values := range req.URL.Query() {
		if key != "seconds" {
			secrets = append(secrets, values...)
		}
	}
	for name, values := range req.Header {
		if !slices.Contains([]string{"Accept", "Accept-Encoding", "Content-Type", "User-Agent"}, name) {
			for _, value := range values {
				secrets = append(secrets, strings.TrimPrefix(value, "Basic ")) // with its padding
				secrets = append(secrets, strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ;=,", r) })...)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}
