// Prove is the trial of planted mistakes. It makes plausible changes to real
// functions, each wrong in a way that its package's tests miss, and counts how
// many "whet prove" finds to differ. Correct changes serve as controls.
//
//	go build -o /tmp/whet ./cmd/whet
//	go run ./benchmarks/prove -whet /tmp/whet
//	go run ./benchmarks/prove -validate               # check the cases themselves
//	go run ./benchmarks/prove -leave -run hex/dumper  # leave one on disk
//
// The packages are copied when it runs, from GOROOT and from this repository.
// testdata/README.md describes the cases.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	whet := flag.String("whet", "whet", "the `binary` to try")
	filter := flag.String("run", "", "only the cases whose name or kind matches this `regexp`")
	dir := flag.String("dir", filepath.Join(os.TempDir(), "whet-planted"), "the `directory` for the repositories and whet's output")
	validate := flag.Bool("validate", false, "check that the tests miss each mistake and that its witness shows it, without whet")
	leave := flag.Bool("leave", false, "leave the first case's repository on disk, and print the command that judges it")
	flag.Parse()

	suites, err := loadSuites(*filter)
	if err == nil {
		*dir, err = filepath.Abs(*dir)
	}
	switch {
	case err != nil:
	case *validate:
		err = validateAll(suites, *dir)
	case *leave:
		err = leaveOnDisk(suites[0], *dir, *whet)
	default:
		err = tryAll(suites, *dir, *whet)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func leaveOnDisk(s *suite, dir, whet string) error {
	repo, err := newRepository(s, dir)
	if err != nil {
		return err
	}
	c := s.cases[0]
	fmt.Printf("# %s: %s\ncd %s && %s prove --bench '%s' %s\n", c.name, c.description, repo.root, whet, c.bench, repo.target())
	return repo.apply(c)
}

// An outcome is what whet made of a case.
type outcome struct {
	verdict string
	checks  string // those that failed, or else those that are unknown
	seconds float64
}

func tryAll(suites []*suite, dir, whet string) error {
	whet, err := exec.LookPath(whet)
	if err != nil {
		return err
	}
	if whet, err = filepath.Abs(whet); err != nil {
		return err
	}
	byKind := map[string][]outcome{}
	for _, s := range suites {
		repo, err := newRepository(s, dir)
		if err != nil {
			return err
		}
		// The times are for a warm build cache.
		if _, err := repo.run("go", "test", "-run=^$", repo.target()); err != nil {
			return err
		}
		for _, c := range s.cases {
			o, err := try(repo, c, whet, filepath.Join(dir, "output", filepath.FromSlash(c.name)))
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			fmt.Printf("%-36s %-17s %-9s %5.1f s  %s\n", c.name, c.kind, o.verdict, o.seconds, o.checks)
			byKind[c.kind] = append(byKind[c.kind], o)
		}
	}
	printTotals(byKind)
	if slices.ContainsFunc(byKind[correct], func(o outcome) bool { return o.verdict == "differs" }) {
		return errors.New("a correct change was said to differ")
	}
	return nil
}

// try runs whet on a case, and saves what it prints in files that start with output.
func try(repo *repository, c *testCase, whet, output string) (outcome, error) {
	if err := repo.apply(c); err != nil {
		return outcome{}, err
	}
	var stderr strings.Builder
	cmd := repo.command(whet, "prove", "--json", "--bench", c.bench, repo.target())
	cmd.Stderr = &stderr
	start := time.Now()
	stdout, err := cmd.Output()
	o := outcome{verdict: "error", seconds: time.Since(start).Seconds()}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return o, err
	}
	if err := errors.Join(writeFile(output+".json", stdout), writeFile(output+".stderr", []byte(stderr.String()))); err != nil {
		return o, err
	}

	var report struct {
		Verdict string
		Checks  []struct{ Kind, Status, Cause string }
	}
	if json.Unmarshal(stdout, &report) != nil || report.Verdict == "" {
		o.checks = "see " + output + ".stderr"
		return o, nil
	}
	byStatus := map[string][]string{}
	for _, check := range report.Checks {
		byStatus[check.Status] = append(byStatus[check.Status], strings.TrimSuffix(check.Kind+":"+check.Cause, ":"))
	}
	shown := byStatus["failed"]
	if shown == nil {
		shown = byStatus["unknown"]
	}
	o.verdict, o.checks = report.Verdict, strings.Join(slices.Compact(shown), " ")
	return o, nil
}

func printTotals(byKind map[string][]outcome) {
	verdicts := []string{"differs", "unproved", "no-gain", "slower", "proved", "error"}
	fmt.Printf("\n%-17s %5s", "kind", "cases")
	for _, verdict := range verdicts {
		fmt.Printf(" %8s", verdict)
	}
	fmt.Printf(" %9s %9s\n", "median s", "longest s")
	row := func(name string, outcomes []outcome) {
		if len(outcomes) == 0 {
			return
		}
		counts := map[string]int{}
		var seconds []float64
		for _, o := range outcomes {
			counts[o.verdict]++
			seconds = append(seconds, o.seconds)
		}
		slices.Sort(seconds)
		fmt.Printf("%-17s %5d", name, len(outcomes))
		for _, verdict := range verdicts {
			fmt.Printf(" %8d", counts[verdict])
		}
		fmt.Printf(" %9.1f %9.1f\n", seconds[len(seconds)/2], slices.Max(seconds))
	}
	var mistakes []outcome
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		if kind != correct {
			row(kind, byKind[kind])
			mistakes = append(mistakes, byKind[kind]...)
		}
	}
	row("all mistakes", mistakes)
	row("controls", byKind[correct])
}
