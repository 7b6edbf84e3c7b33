package render

import (
	"fmt"
	"sync"
)

// Progress says what whet is doing. On a terminal each step replaces the last;
// in a pipe each is a plain line. It draws only when called, so it takes no
// time from a measurement. It is safe for concurrent use.
type Progress struct {
	mu      sync.Mutex
	out     *Printer
	showing bool
}

// NewProgress returns a Progress that writes to out.
func NewProgress(out *Printer) *Progress { return &Progress{out: out} }

// Step announces the next piece of work, as in "building ./cmd/app".
func (p *Progress) Step(format string, args ...any) {
	if !p.out.Terminal() {
		p.Note(format, args...)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	// A line that wraps could not be erased.
	text := []rune("whet: " + fmt.Sprintf(format, args...))
	p.out.Printf("%s", p.out.Styled(Faint, string(text[:min(len(text), p.out.width-1)])))
	p.showing = true
}

// Note writes a line that stays.
func (p *Progress) Note(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	p.out.Printf("%s\n", p.out.Styled(Faint, "whet: "+fmt.Sprintf(format, args...)))
}

// Clear erases the current step, before other output uses the terminal.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *Progress) clear() {
	if p.showing {
		p.out.Printf("\r\x1b[K")
		p.showing = false
	}
}
