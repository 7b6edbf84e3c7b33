package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload/written"
)

// A Program is a main package with its arguments and input. What a run writes
// is undone after it, so that a program which appends to a file, or consumes
// one, does the same each time.
type Program struct {
	mainPackage
	// Input names a copy of standard input. It is empty if there is none.
	Input string
	// Original is the first run of the original.
	Original *Run

	watcher *written.Watcher
	once    *written.Snapshot // the files as that run left them
}

// A Run is what one run of a program did.
type Run struct {
	Exit           proc.Exit
	Stdout, Stderr *Content
	Files          map[string]File // those that it wrote, made or removed, by absolute path
}

// A File is a path as a run left it.
type File struct {
	Mode    fs.FileMode
	Content *Content // of a link, its target; nil if the path was removed
}

// MeasuringRuns is about the most runs of a slow program that one measurement takes.
const MeasuringRuns = 12

func newProgram(opts Options, pkg *gotool.Package) *Program {
	watcher := &written.Watcher{Ignored: opts.Scratch, Dir: opts.Tool.Dir, Args: opts.Target.Args}
	return &Program{mainPackage: mainPackage{opts, pkg}, watcher: watcher}
}

// RunTime implements [Workload].
func (p *Program) RunTime() time.Duration { return p.Original.Exit.Wall }

// Prepare implements [Workload].
func (p *Program) Prepare(ctx context.Context, original *Build) error {
	cmd, err := p.Command(ctx, original)
	if err != nil {
		return err
	}
	if stdin := p.opts.Stdin; hasData(stdin) {
		// Hiding that it may be a file has it copied as a pipe would be.
		p.Input = filepath.Join(p.opts.Scratch, "stdin")
		var done func()
		if cmd.Stdin, done, err = program.NewInput(struct{ io.Reader }{stdin}, p.Input).Next(); err != nil {
			return err
		}
		defer done()
	}
	if p.Original, err = p.Observe(ctx, cmd, nil); err != nil {
		return err
	}
	if p.watcher.Searched {
		p.opts.Warnings.Add("files-unwatched", "This system cannot report what a program writes, so only files under the working directory, and those that the arguments name, are compared.")
		// That run could not be undone, so the rest start from where it ended.
		if cmd.Stdin = nil; len(p.Original.Files) > 0 {
			if p.Original, err = p.Observe(ctx, cmd, nil); err != nil {
				return err
			}
		}
	}
	return p.checkStatus()
}

// hasData reports false for a terminal and for the null device.
func hasData(stdin io.Reader) bool {
	if f, ok := stdin.(*os.File); ok {
		info, err := f.Stat()
		return err == nil && info.Mode()&os.ModeDevice == 0
	}
	return stdin != nil
}

func (p *Program) checkStatus() error {
	// A failure this quick is a usage error, or a crash before the work began.
	const atOnce = 100 * time.Millisecond
	exit := p.Original.Exit
	if exit.Status == 0 {
		return nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(p.Original.Stderr.Start)), "\n")
	if exit.Signal != 0 || exit.CPU() < atOnce && said != "" {
		return fmt.Errorf("%s fails before any change, with %v: %.200s\nIts arguments go after --, as in \"PKG -- ARGS\"", p.Name(), exit, said)
	}
	p.opts.Warnings.Add("program-failed", "The program ends with %v before any change. A change must keep that status.", exit)
	return nil
}

// Command returns a run of a build, for [Program.Observe]. It is good until the next call.
func (p *Program) Command(ctx context.Context, b *Build) (proc.Command, error) {
	linked, err := p.executable(ctx, b)
	if err != nil {
		return proc.Command{}, err
	}
	// A program may print its own path, so every version runs from the same one.
	path := filepath.Join(p.opts.Scratch, "bin", filepath.Base(linked))
	if errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o777), os.Link(linked, path)) != nil {
		path = linked // the file system has no hard links
	}
	return proc.Command{Path: path, Args: p.opts.Target.Args}, nil
}

// Observe makes a run, and undoes what it writes. Unless cmd says otherwise, it
// reads the program's input and its output is recorded. If during is not nil, it
// is called beside the process, with a context that ends when that does.
func (p *Program) Observe(ctx context.Context, cmd proc.Command, during func(context.Context, *proc.Process)) (run *Run, err error) {
	// Output goes through a file, as it would with a shell's redirection: a pipe
	// would make small writes several times slower.
	stdout, err := os.CreateTemp(p.opts.Scratch, "stdout")
	if err != nil {
		return nil, err
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = stdout
	}
	if cmd.Stdin == nil && p.Input != "" {
		input, err := os.Open(p.Input)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		cmd.Stdin = input
	}
	run = &Run{Stderr: newContent(keptBytes)}
	cmd.Stderr = run.Stderr

	before, err := written.NewSnapshot(p.opts.Scratch)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, undo(before)) }()
	p.watcher.Watch(before, func() { run.Exit, err = runBeside(ctx, cmd, during) })
	if err != nil {
		return nil, err
	}
	if !before.Restorable() && !p.watcher.Searched {
		p.opts.Warnings.Add("files-not-restored", "A file that the program changes could not be copied first, so each run starts from what the last one left in it.")
	}
	changed := before.Changed()
	if p.once == nil {
		if p.once, err = written.NewSnapshot(p.opts.Scratch); err != nil {
			return nil, err
		}
		p.once.Save(changed...)
	}
	if run.Files, err = readFiles(changed); err != nil {
		return nil, err
	}
	run.Stdout, err = readContent(stdout.Name(), keptBytes)
	return run, err
}

func runBeside(ctx context.Context, cmd proc.Command, during func(context.Context, *proc.Process)) (proc.Exit, error) {
	process, err := cmd.Start(ctx)
	if err != nil {
		return proc.Exit{}, err
	}
	if during == nil {
		return process.Wait()
	}
	running, ended := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		during(running, process)
	}()
	exit, err := process.Wait()
	ended()
	<-done
	return exit, err
}

func undo(s *written.Snapshot) error {
	defer s.Discard()
	if err := s.Restore(); err != nil {
		return fmt.Errorf("cannot put back the files that the program wrote: %w", err)
	}
	return nil
}

func readFiles(paths []string) (map[string]File, error) {
	files, room := map[string]File{}, keptBytes
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil {
			files[path] = File{}
			continue
		}
		target, _ := os.Readlink(path) // "" for anything but a link
		f := File{Mode: info.Mode(), Content: ContentOf(target)}
		if info.Mode().IsRegular() {
			if f.Content, err = readContent(path, room); err != nil {
				return nil, err
			}
			room -= len(f.Content.Start)
		}
		files[path] = f
	}
	return files, nil
}

// preserve saves the files that the original writes, for runs that are not watched.
func (p *Program) preserve() (*written.Snapshot, error) {
	s, err := written.NewSnapshot(p.opts.Scratch)
	if err == nil {
		s.Save(slices.Collect(maps.Keys(p.Original.Files))...)
	}
	return s, err
}

// Time implements [Workload].
func (p *Program) Time(ctx context.Context, plan experiment.Plan, pairs []Pair) ([]*experiment.Result, error) {
	before, err := p.preserve()
	if err != nil {
		return nil, err
	}
	// A slow program needs more than the usual budget for even a few pairs.
	plan.Budget, plan.Timeout = max(2*plan.Budget, MeasuringRuns*p.RunTime()), Patience(p.RunTime())
	results, err := p.time(ctx, plan, pairs[0], experiment.Command{Input: p.Input, Status: p.Original.Exit.Status, Reset: before.Restore})
	return results, errors.Join(err, undo(before))
}

// Profile implements [Workload].
func (p *Program) Profile(ctx context.Context, v *version.Version, _ time.Duration) (*store.Run, error) {
	before, err := p.preserve()
	if err != nil {
		return nil, err
	}
	run, err := p.opts.Record(ctx, v.Tool, p.Input, profiler.Request{Duration: Patience(p.RunTime())})
	return run, errors.Join(err, undo(before))
}

// Close implements [Workload].
func (p *Program) Close() error {
	if p.once == nil {
		return nil
	}
	once := p.once
	p.once = nil
	return undo(once)
}
