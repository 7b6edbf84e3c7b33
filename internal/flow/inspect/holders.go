package inspect

import (
	"github.com/whet/whet/internal/diagnose/retention"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/recording"
)

// Retention is what holds a heap. Its fields lie among those of the result that embeds it.
type Retention = retention.Report

// readHolders returns nil for a recording that has no snapshot of the heap.
func readHolders(rec *recording.Recording) (*holders.Record, error) {
	if rec.Run == nil || !rec.Run.Has(holders.File) {
		return nil, nil
	}
	record := new(holders.Record)
	return record, rec.Run.ReadJSON(holders.File, record)
}

func diagnoseHolders(rec *recording.Recording, s, earlier *holders.Snapshot) *Retention {
	return retention.Diagnose(s, earlier, func(file string) string {
		path, _ := rec.Source(file)
		return path
	})
}

// addHolders must follow the findings, in which it names holders.
func (r *Report) addHolders(rec *recording.Recording) error {
	record, err := readHolders(rec)
	if record == nil || err != nil {
		return err
	}
	held := diagnoseHolders(rec, record.Snapshot, record.Earlier)
	if named := held.Name(r.Findings); named || !record.Unasked {
		r.Retention, r.HoldersAsked = held, !record.Unasked
	}
	return nil
}

// addHolders says what grew, if both sides have a snapshot that was asked for.
// Any other is of a moment that varies by chance.
func (c *Comparison) addHolders(base, current *recording.Recording) error {
	var snapshots [2]*holders.Snapshot
	for i, rec := range []*recording.Recording{base, current} {
		record, err := readHolders(rec)
		if record == nil || err != nil || record.Unasked {
			return err
		}
		snapshots[i] = record.Snapshot
	}
	c.Retention = diagnoseHolders(current, snapshots[1], snapshots[0])
	return nil
}
