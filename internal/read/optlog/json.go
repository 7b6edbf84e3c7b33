package optlog

import (
	"encoding/json"
	"fmt"
	"strings"
)

// record reads a line of -json output, for the two things that no text flag
// reports: large copies, and calls that a big caller could not afford to inline.
func (r *reader) record(line string) {
	var record struct {
		File          string // this and ExtraLines are only in the header of each file's records
		ExtraLines    int
		Code, Message string
		Range         struct{ Start struct{ Line, Character int } }
	}
	if json.Unmarshal([]byte(line), &record) != nil {
		return
	}
	if record.File != "" {
		r.jsonFile, r.extraLines = r.resolve(record.File), record.ExtraLines
		return
	}
	d := Decision{Position: Position{r.jsonFile, record.Range.Start.Line - r.extraLines, record.Range.Start.Character}}
	switch record.Code {
	case "copy":
		if _, err := fmt.Sscanf(record.Message, "%d bytes", &d.Size); err == nil {
			d.Kind, d.Subject = Copy, record.Message
			r.add(d)
		}
	case "cannotInlineCall":
		if _, err := fmt.Sscanf(record.Message, "cost %d of %s exceeds max caller cost %d", &d.Cost, &d.Subject, &d.Budget); err == nil {
			d.Kind, d.Call, d.Reason = NoInline, true, record.Message
			d.Subject = d.Subject[strings.LastIndexByte(d.Subject, '/')+1:]
			r.add(d)
		}
	}
}
