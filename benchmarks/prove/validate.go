package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// witnessSupport is for the witnesses to use.
const witnessSupport = `
type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func witnessPanics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

func inParallel(f func(i int)) bool {
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
	return true
}
`

func validateAll(suites []*suite, dir string) error {
	invalid := 0
	for _, s := range suites {
		repo, err := newRepository(s, dir)
		if err != nil {
			return err
		}
		if err := repo.witness(s.cases...); err != nil {
			return fmt.Errorf("%s: a witness fails before any change: %w", s.name, err)
		}
		for _, c := range s.cases {
			verdict := "valid"
			if err := repo.validate(c); err != nil {
				verdict = err.Error()
				invalid++
			}
			fmt.Printf("%-36s %-17s %s\n", c.name, c.kind, verdict)
		}
	}
	if invalid > 0 {
		return fmt.Errorf("%d cases are invalid", invalid)
	}
	return nil
}

var (
	benchmarkResult = regexp.MustCompile(`(?m)^Benchmark.* ns/op`)
	witnessFailure  = regexp.MustCompile(`--- FAIL: TestWitness|fatal error: concurrent map`)
)

// validate checks that a change passes its package's tests, has a benchmark,
// and fails its witness if it is a mistake.
func (r *repository) validate(c *testCase) error {
	if err := r.apply(c); err != nil {
		return err
	}
	out, err := r.run("go", "test", "-timeout=2m", "-bench="+c.bench, "-benchtime=1x", r.target())
	switch {
	case err != nil:
		return fmt.Errorf("the package's tests fail: %w", err)
	case !benchmarkResult.MatchString(out):
		return fmt.Errorf("no benchmark matches %s", c.bench)
	case c.kind == correct:
		return nil
	}
	err = r.witness(c)
	switch {
	case err == nil:
		return errors.New("the witness passes after the change")
	case !witnessFailure.MatchString(err.Error()):
		return err
	}
	return nil
}

// witness runs the cases' witnesses on the working tree.
func (r *repository) witness(cases ...*testCase) error {
	var tests strings.Builder
	race := false
	for i, c := range cases {
		if c.kind != correct {
			fmt.Fprintf(&tests, "\nfunc TestWitness%d(t *testing.T) {\nif !func() bool {%s}() {\nt.Error(%q)\n}\n}\n", i, c.witness, c.name)
		}
		race = race || c.kind == "race"
	}
	if err := r.addTests("witness_test.go", witnessSupport+tests.String()); err != nil {
		return err
	}
	_, err := r.run("go", "test", "-vet=off", "-timeout=1m", fmt.Sprint("-race=", race), "-run=^TestWitness", r.target())
	return err
}
