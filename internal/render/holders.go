package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/diagnose/retention"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/unit"
)

// The text lists at most so many holders, and after the first only those with a
// noticeable share of the heap or of its growth.
const shownHolders, noticeableHolder = 10, 0.01

// holders writes what keeps a heap alive, and what grew.
func (p *Printer) holders(r *retention.Report) {
	s := r.Snapshot
	p.heading("Holders", fmt.Sprintf("%s in %s objects is reachable, %s of it from a global or a stack.",
		unit.Bytes(s.Bytes), unit.Count(s.Objects), unit.Percent(float64(s.Attributed)/float64(max(s.Bytes, 1)))))
	for i, h := range r.Holders {
		if !isShown(i, h.Bytes, s.Bytes) {
			break
		}
		p.holder(h, unit.Bytes(h.Bytes), float64(h.Bytes)/float64(s.Bytes), p.holderDetails(h)...)
	}
	paused := unit.Duration(s.Paused)
	if s.Growth != nil {
		p.growth(r)
		paused = unit.Duration(s.PausedEarlier) + " and " + paused
	}
	p.Printf("\n")
	p.Paragraph("", "The process was paused for "+paused+`. "whet top --profile holders" lists every path.`)
}

// growth writes what grew between two snapshots.
func (p *Printer) growth(r *retention.Report) {
	s := r.Snapshot
	p.heading("Growth", fmt.Sprintf("the heap went from %s to %s in %s.", unit.Bytes(s.Bytes-s.Growth.Bytes), unit.Bytes(s.Bytes), unit.Duration(s.Interval.Abs())))
	var grown int64
	for _, h := range r.Grown {
		grown += h.Growth.Bytes
	}
	if grown == 0 {
		p.Printf("No holder grew.\n")
	}
	for i, h := range r.Grown {
		if !isShown(i, h.Growth.Bytes, grown) {
			break
		}
		p.holder(h, "+"+unit.Bytes(h.Growth.Bytes), float64(h.Growth.Bytes)/float64(grown), fmt.Sprintf("from %s in %s to %s in %s",
			unit.Bytes(h.Bytes-h.Growth.Bytes), counted(h.Objects-h.Growth.Objects, "object"), unit.Bytes(h.Bytes), unit.Count(h.Objects)))
	}
}

func isShown(rank int, bytes, total int64) bool {
	return rank == 0 || rank < shownHolders && float64(bytes) >= noticeableHolder*float64(total)
}

func (p *Printer) holder(h retention.Holder, size string, share float64, details ...string) {
	p.Printf("\n%10s %4s  %s", size, unit.Percent(share), p.Styled(Bold, shortPath(h.Path)))
	if h.Type != "" {
		p.Printf("  %s", p.Styled(Faint, abridge(h.Type)))
	}
	p.Printf("\n")
	for _, line := range details {
		p.Printf("%17s%s\n", "", line)
	}
}

func (p *Printer) holderDetails(h retention.Holder) (lines []string) {
	facts := []string{counted(h.Objects, "object")}
	if h.Elements > 0 {
		facts = append(facts, counted(h.Elements, "element"))
	}
	if h.Goroutines > 0 {
		facts = append(facts, "on the stack of "+counted(int64(h.Goroutines), "goroutine"))
	}
	if m := h.Mostly; m != nil && m.Path != "[]" { // which goes without saying
		facts = append(facts, fmt.Sprintf("%s in %s", unit.Bytes(m.Bytes), Clean(shortPath(m.Path))))
	}
	lines = append(lines, strings.Join(facts, ", "))
	if h.Unused > 0 {
		lines = append(lines, fmt.Sprintf("%s is pinned by strings or slices that refer to a small part of it; copy that part", unit.Bytes(h.Unused)))
	}
	if h.AlsoHeldBy != "" {
		lines = append(lines, "also held by "+Clean(shortPath(h.AlsoHeldBy)))
	}
	if len(h.Allocated) > 0 && h.Allocated[0].Bytes > h.Bytes/3 { // one line among many says little
		lines = append(lines, "allocated at "+p.Styled(Place, p.Position(h.Allocated[0].File, h.Allocated[0].Line)))
	}
	return lines
}

// shortPath leaves out the middle of a long path, as through a server's chain of
// handlers. It keeps the start, and the rest from the last type that is named.
func shortPath(path string) string {
	const longest, start = 90, 24
	path = holders.Short(path)
	if len(path) <= longest {
		return path
	}
	head := start + strings.Index(path[start:], ".(")
	// A method value's step, as in ".(main.(*server).handle)", has the same mark inside it.
	tail, depth := 0, 0
	for i, c := range path {
		switch c {
		case '(':
			if depth++; depth == 1 && i > 0 && path[i-1] == '.' {
				tail = i
			}
		case ')':
			depth--
		}
	}
	if head < start || tail <= head+1 {
		return path
	}
	return path[:head] + "…" + path[tail:]
}

// counted formats a count that may be large, as in "1 object" or "1.2 M objects".
func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return unit.Count(n) + " " + noun + "s"
}
