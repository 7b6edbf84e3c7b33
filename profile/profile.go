// Package profile records profiles from inside a program:
//
//	func main() {
//		defer profile.Start().Stop()
//		...
//	}
//
// It has the modes, options and file names of github.com/pkg/profile, so a
// program that uses that package need only change the import. It adds [FromEnv],
// [FlushOn] and [Handler], and depends on the standard library alone.
//
// Read the files with whet report, whet top or go tool pprof.
package profile

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// A Profile is a profiling session. The options of [Start] configure it.
type Profile struct {
	modes          []mode
	memRate        int
	memKind        string // "heap" or "allocs"
	dir            string
	quiet          bool
	noShutdownHook bool
	fromEnv        bool
	flushSignals   []os.Signal

	mu         sync.Mutex
	recordings []recording
	part       int // counts the flushes
	signals    chan os.Signal
	stopped    bool
}

// A recording is one mode that is under way.
type recording struct {
	mode   mode
	file   string
	finish func() error
}

// Start begins profiling, by default of the CPU into a new temporary directory.
// Call Stop on the result to finish the files. If profiling cannot start, the
// reason is logged and the program runs on without it.
func Start(options ...func(*Profile)) interface{ Stop() } {
	p := &Profile{modes: []mode{cpuMode}, memRate: DefaultMemProfileRate, memKind: "heap"}
	for _, option := range options {
		option(p)
	}
	if err := p.prepare(); err != nil {
		log.Printf("profile: not profiling: %v", err)
		return p
	}
	if len(p.modes) == 0 {
		return p
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchSignals()
	p.begin()
	return p
}

// prepare settles the modes and, if there are any, makes the directory.
func (p *Profile) prepare() (err error) {
	if p.fromEnv {
		if err := p.readEnv(); err != nil || len(p.modes) == 0 {
			return err
		}
	}
	if p.dir == "" {
		p.dir, err = os.MkdirTemp("", "profile")
		return err
	}
	return os.MkdirAll(p.dir, 0o777)
}

// Stop finishes the files. It may be called more than once, and from any
// goroutine; no call returns before the files are whole.
func (p *Profile) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.stopped = true
	p.end()
	if p.signals != nil {
		signal.Stop(p.signals)
		close(p.signals)
	}
}

func (p *Profile) begin() {
	p.part++
	for _, m := range p.modes {
		name := string(m)
		if p.part > 1 {
			name += fmt.Sprint(".", p.part)
		}
		file := filepath.Join(p.dir, name+m.extension())
		finish, err := p.record(m, file)
		if err != nil {
			log.Printf("profile: cannot start %s: %v", m.description(), err)
			continue
		}
		p.recordings = append(p.recordings, recording{m, file, finish})
		p.inform("%s enabled, %s", m.description(), file)
	}
}

func (p *Profile) end() {
	for _, r := range p.recordings {
		if err := r.finish(); err != nil {
			log.Printf("profile: cannot write %s: %v", r.file, err)
			continue
		}
		p.inform("%s disabled, %s", r.mode.description(), r.file)
	}
	p.recordings = nil
}

func (p *Profile) inform(format string, args ...any) {
	if !p.quiet {
		log.Printf("profile: "+format, args...)
	}
}

func (p *Profile) watchSignals() {
	watched := slices.Clone(p.flushSignals)
	if !p.noShutdownHook {
		watched = append(watched, os.Interrupt, syscall.SIGTERM)
	}
	if len(watched) > 0 {
		p.signals = make(chan os.Signal, len(watched))
		signal.Notify(p.signals, watched...)
		go p.awaitSignal()
	}
}

func (p *Profile) awaitSignal() {
	for received := range p.signals {
		if slices.Contains(p.flushSignals, received) {
			p.flush()
			continue
		}
		p.inform("caught %v, stopping profiles", received)
		p.Stop()
		if received == os.Interrupt {
			os.Exit(0) // as pkg/profile does
		}
		// Now that it is no longer caught here, the signal has its usual effect.
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Signal(received) // Windows cannot, and ends the process itself
		}
	}
}

func (p *Profile) flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		p.end()
		p.begin()
	}
}
