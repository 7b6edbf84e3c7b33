package server

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/whet/whet/internal/endpoint"
)

// A head keeps the start of what is written to it, enough for a page's title.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const size = 8 << 10
	*h = append(*h, p[:min(len(p), size-len(*h))]...)
	return len(p), nil
}

var pageTitle = regexp.MustCompile(`(?i)<title[^>]*>([^<]+)`)

// describe says what came in place of a recording, without the request's credentials.
func (h head) describe(req *http.Request) string {
	text := strings.Join(strings.Fields(endpoint.Scrub(string(h), req)), " ")
	if title := pageTitle.FindStringSubmatch(text); title != nil {
		return fmt.Sprintf("a page titled %.80q", strings.TrimSpace(title[1]))
	}
	return fmt.Sprintf("%.80q", text)
}
