package cli

import (
	"context"
	"errors"
	"io"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/render/chrometrace"
	"github.com/whet/whet/internal/store"
)

// chromeFormat is the one export of a whole trace rather than of a profile.
const chromeFormat = "chrome"

// exportTrace writes a trace for Perfetto, to standard output if output is "".
func (a *app) exportTrace(ctx context.Context, sources []string, output string) error {
	if len(sources) > 1 {
		return errors.New("traces cannot be summed: export one at a time")
	}
	s, err := store.Open()
	if err != nil {
		return err
	}
	rec, err := recording.Open(s, append(sources, "last")[0])
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return chrometrace.Write(ctx, w, rec.Walk) }
	switch {
	case !rec.HasTrace():
		return write(io.Discard) // to say so before the output is touched
	case output == "":
		defer func() { a.log.Warnings(rec.Warnings) }()
		return write(a.out)
	}
	if err := scratch.Replace(output, write); err != nil {
		return err
	}
	result := struct {
		File     string            `json:"file"`
		Format   string            `json:"format"`
		Warnings []finding.Warning `json:"warnings"`
	}{output, chromeFormat, rec.Warnings}
	return a.show(result, result.Warnings, func(p *render.Printer) {
		p.Printf("Wrote %s, which Perfetto opens.\n", render.Clean(output))
	})
}
