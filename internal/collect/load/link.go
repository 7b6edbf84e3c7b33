package load

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/whet/whet/internal/endpoint"
)

// A link is one of net/http's connections. A Transport's own pool is not used,
// because it sends a failed request again unasked, and may sleep first.
type link struct {
	*http.ClientConn
	conn     *countedConn
	origin   string
	answered bool

	// These are for a link that is shared, and are guarded by the pool.
	streams, inUse int
}

// dialling is the context's key for the link that is being dialled.
type dialling struct{}

func dialCounted(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if l, ok := ctx.Value(dialling{}).(*link); ok && err == nil {
		l.conn = &countedConn{Conn: conn}
		return l.conn, nil
	}
	return conn, err
}

func (t *test) dial(ctx context.Context, m *message) (l *link, err error) {
	l = &link{origin: m.origin}
	l.ClientConn, err = t.transport.NewClientConn(context.WithValue(ctx, dialling{}, l), m.URL.Scheme, endpoint.Address(m.URL))
	return l, err
}

// close returns once the socket is closed, which net/http may leave for later.
func (l *link) close() { _, _ = l.Close(), l.conn.Close() }

// A pool holds the HTTP/2 links, which workers share. A link joins it after its
// first answer, since only then is the server's limit on its streams known.
type pool struct {
	mu    sync.Mutex
	links []*link
}

func (p *pool) add(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.streams, p.links = max(l.Available(), 1), append(p.links, l)
}

// take returns the oldest link with a free stream, or nil.
func (p *pool) take(origin string) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; i < len(p.links); i++ {
		switch l := p.links[i]; {
		case l.origin != origin || l.inUse == l.streams:
		case l.Available() > 0:
			l.inUse++
			return l
		case l.inUse == 0: // the server has closed it, or is about to
			go l.close()
			p.links, i = slices.Delete(p.links, i, i+1), i-1
		}
	}
	return nil
}

func (p *pool) release(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.inUse--
}

func (p *pool) close() {
	for _, l := range p.links {
		l.close()
	}
}

// missedGoAway reports whether a request came too late for an HTTP/2 connection
// that the server is closing in good order. The server has then promised not to
// act on it. net/http gives these errors no type.
func missedGoAway(err error) bool {
	return strings.Contains(err.Error(), "graceful shutdown GOAWAY") || strings.Contains(err.Error(), "client conn not usable")
}

// A streamError is an HTTP/2 stream's reset. net/http's own type is private, but
// lets errors.As fill in any that has the same fields.
type streamError struct {
	StreamID, Code uint32
	Cause          error
}

func (streamError) Error() string { return "the server reset the stream" }

// streamReset reports whether err is one, and whether its code is REFUSED_STREAM.
func streamReset(err error) (reset, refused bool) {
	const refusedStream = 7
	stream, reset := errors.AsType[streamError](err)
	return reset, stream.Code == refusedStream
}
