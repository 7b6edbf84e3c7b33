package cli

import (
	"fmt"
	"io"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/render"
)

// An app is the state that all commands share.
type app struct {
	// The streams as given, for children to inherit.
	stdin          io.Reader
	stdout, stderr io.Writer

	out      *render.Printer // results
	log      *render.Printer // warnings and errors
	progress *render.Progress

	json  bool // --json
	shown bool // a result has been written

	textFile string // where to write the text of a result that is shown as JSON
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	log := render.NewPrinter(stderr)
	return &app{
		stdin: stdin, stdout: stdout, stderr: stderr,
		out: render.NewPrinter(stdout), log: log, progress: render.NewProgress(log),
	}
}

// show writes a command's result: as JSON, which must carry the warnings in a
// field of that name, or through text. Warnings also go to standard error.
func (a *app) show(result any, warnings []finding.Warning, text func(*render.Printer)) error {
	a.progress.Clear()
	defer a.log.Warnings(warnings)
	if !a.json {
		text(a.out)
	} else if err := render.JSON(a.out, result); err != nil {
		return err
	}
	a.shown = true
	return a.writeTextFile(warnings, text)
}

// programOutput is where a measured program's standard output goes.
func (a *app) programOutput() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// An exitStatus is returned by a command that has said all there is to say.
type exitStatus int

const (
	gateTripped exitStatus = 1
	couldNot    exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }
