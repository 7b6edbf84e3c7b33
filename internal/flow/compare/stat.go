package compare

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/benchlog"
	"github.com/whet/whet/internal/store"
)

// Stat is a request to summarise saved benchmark output.
type Stat struct {
	Inputs []string // "path" or "label=path"; a path may be "-" or a stored run
	Stdin  io.Reader

	// These are in benchstat's languages of filters and projections.
	Filter, Table, Row, Column, Ignore string

	Alpha, Confidence float64
	Margin            float64 // percent
	Gate              *Gate
}

// The projections that benchstat defaults to.
const (
	DefaultTable  = ".config"
	DefaultRow    = ".fullname"
	DefaultColumn = ".file"
)

type input struct {
	label, path string
	*benchlog.Log
	stoppedBefore string // a benchmark that the run seems not to have reached
}

// Run reads the inputs, and compares each column with the first.
func (s Stat) Run() (*Report, error) {
	grid, err := newGrid(s)
	if err != nil {
		return nil, err
	}
	inputs, err := s.read()
	if err != nil {
		return nil, err
	}
	if s.Gate != nil {
		markStopped(inputs) // now, since making the report frees the series
	}
	var report *Report
	if s.Table == DefaultTable && s.Row == DefaultRow && s.Column == DefaultColumn {
		if report, err = mergePairs(inputs, grid.keep); err != nil {
			return nil, err
		}
	}
	if report == nil {
		report = grid.report(inputs)
	}
	if len(report.Benchmarks) == 0 {
		return nil, errors.New("no benchmark results are left after filtering; names are matched without \"Benchmark\", as in --filter .name:Parse")
	}
	for _, in := range inputs {
		in.warn(report)
	}
	report.conclude(s.Gate)
	// What was read is still a good summary; only a gate needs all of it.
	report.Incomplete = report.Incomplete && s.Gate != nil
	return report, nil
}

func (s Stat) read() ([]input, error) {
	var inputs []input
	for i, arg := range s.Inputs {
		in := input{label: arg, path: arg}
		if _, err := os.Stat(arg); err != nil && strings.Contains(arg, "=") {
			in.label, in.path, _ = strings.Cut(arg, "=")
		} else if earlier := count(s.Inputs[:i], arg); count(s.Inputs, arg) > 1 {
			in.label = fmt.Sprintf("%s#%d", arg, earlier)
		}
		file, err := s.open(in.path)
		if err != nil {
			return nil, err
		}
		if in.path == "-" {
			in.path = "standard input"
		}
		in.Log, err = benchlog.Read(file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", in.path, err)
		}
		inputs = append(inputs, in)
	}
	for _, in := range inputs {
		// A shard may rightly be empty, if another is not.
		if p, _ := parsePairing(in.Config); len(in.Series) == 0 && (p.shard.Count == 0 || len(inputs) == 1) {
			return nil, in.emptyError()
		}
	}
	return inputs, nil
}

func count(list []string, item string) (n int) {
	for i := slices.Index(list, item); i >= 0; i = slices.Index(list, item) {
		n, list = n+1, list[i+1:]
	}
	return n
}

func (s Stat) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(s.Stdin), nil
	}
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return os.Open(path)
	}
	hasResults := func(run *store.Run) bool { return run.Has(resultsFile) }
	if runs, err := store.Open(); err == nil {
		if run, err := runs.Find(path, hasResults); err == nil && hasResults(run) {
			return os.Open(run.Path(resultsFile))
		}
	}
	return nil, fmt.Errorf("%s is not a file, or a run stored by whet bench", path)
}

func (in input) emptyError() error {
	why := "it should hold the output of \"go test -bench .\", or of \"whet bench --out FILE\""
	switch {
	case in.Failed != nil:
		why = fmt.Sprintf("the run failed at line %d: %s", in.Failed.Number, in.Failed.Text)
	case len(in.Unread) > 0:
		why = fmt.Sprintf("line %d is not a name, a count and values with their units: %q", in.Unread[0].Number, in.Unread[0].Text)
	}
	return fmt.Errorf("%s has no benchmark results; %s", in.path, why)
}

func (in input) warn(r *Report) {
	for _, line := range in.Unread {
		r.warn("unread-line", "%s:%d was left out, since it is not a name, a count and values with their units: %q", in.path, line.Number, line.Text)
	}
	if more := in.Skipped - len(in.Unread); more > 0 {
		r.warn("unread-line", "%s has %d more such lines.", in.path, more)
	}
	if in.Failed != nil {
		r.Incomplete = true
		r.warn("failed", "%s:%d shows that the run failed, so results may be missing: %s", in.path, in.Failed.Number, in.Failed.Text)
	}
	if in.stoppedBefore != "" {
		r.Incomplete = true
		r.warn("failed", "%s ends before go test's \"ok\" line and has no %s, so the run may have been stopped.", in.path, in.stoppedBefore)
	}
}

// markStopped finds a run that was stopped with no word of failure, as a CI
// job is at its time limit. It lacks go test's last line, which grep would also
// drop, and benchmarks that a finished run has, which may also have been deleted.
// Together those are evidence.
func markStopped(inputs []input) {
	finished := slices.IndexFunc(inputs, func(in input) bool { return in.Finished })
	if finished < 0 {
		return
	}
	for i, in := range inputs {
		if _, paired := parsePairing(in.Config); paired || in.Finished || in.Failed != nil {
			continue
		}
		has := map[[2]string]bool{}
		for _, s := range in.Series {
			has[[2]string{s.Config.Get("pkg"), s.Name}] = true
		}
		for _, s := range inputs[finished].Series {
			if !has[[2]string{s.Config.Get("pkg"), s.Name}] {
				inputs[i].stoppedBefore = s.Name
				break
			}
		}
	}
}
