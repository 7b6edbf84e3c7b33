package web

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
)

// A Guard decides which requests are answered.
type Guard struct {
	Host string // that the user asked to listen on
	// Token must come with every request. It is empty on a loopback address,
	// which no other machine can reach.
	Token string
}

// NewGuard returns the guard for a listener at this address.
func NewGuard(host string, address net.Addr) Guard {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
		return Guard{Host: host}
	}
	return Guard{Host: host, Token: rand.Text()}
}

// Query returns what to add to the page's address for it to be let in.
func (g Guard) Query() string {
	if g.Token == "" {
		return ""
	}
	return "?token=" + g.Token
}

// refusal returns the status and the text for a request that is not to be answered, or 0.
func (g Guard) refusal(r *http.Request) (status int, text string) {
	switch from := r.Header.Get("Sec-Fetch-Site"); {
	case !g.ownHost(r.Host):
		return http.StatusForbidden, "whet answers only to localhost, or to the host given with --addr."
	case r.URL.Path != "/" && (from == "cross-site" || from == "same-site"):
		return http.StatusForbidden, "whet answers only its own page."
	case !g.hasToken(r):
		return http.StatusUnauthorized, "Open the whole address that whet web printed, with its token."
	}
	return 0, ""
}

// hasToken looks in the query, where the page repeats it, and in a bearer
// header. A cookie would also be sent to every other port of this machine.
func (g Guard) hasToken(r *http.Request) bool {
	is := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(g.Token)) == 1 }
	return g.Token == "" || is(r.URL.Query().Get("token")) || is(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

// ownHost reports whether a Host header names this machine. Any other name may
// be one that a foreign page has pointed here, to read answers as its own.
func (g Guard) ownHost(header string) bool {
	exposed := g.Token != ""
	name, _, err := net.SplitHostPort(header)
	if err != nil {
		name = strings.Trim(header, "[]")
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return exposed || address.IsLoopback()
	}
	machine, _ := os.Hostname()
	return name != "" && (strings.EqualFold(name, "localhost") || strings.EqualFold(name, g.Host) || exposed && strings.EqualFold(name, machine))
}
