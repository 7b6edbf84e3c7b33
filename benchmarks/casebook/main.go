// Casebook puts whet to each of the examples, and prints the table of
// docs/performance.md. It exits with status 1 if whet misses a cause.
//
//	go run ./benchmarks/casebook [NAME...]
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	missed, err := run(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	if len(missed) > 0 {
		log.Fatalf("whet did not say:\n%s", strings.Join(missed, "\n"))
	}
}

func run(names []string) (missed []string, err error) {
	all := cases()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(c example) bool { return c.name == name }) {
			return nil, fmt.Errorf("there is no case %q; give the name of a folder in examples", name)
		}
	}
	w, err := setUp()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(w.dir)

	fmt.Println("| Case | What whet said | `whet fix` alone | The fast form |\n|---|---|---|---|")
	for _, c := range all {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		w.example = c.name
		var said []string
		var answers []answer
		for _, q := range c.questions {
			a, err := w.ask(q.command)
			if err != nil {
				return nil, err
			}
			found, lacking := pick(a.statements(), q.want)
			for _, pattern := range lacking {
				found = append(found, "**missed** `"+pattern+"`")
				missed = append(missed, fmt.Sprintf("%s: %s, among %q", c.name, pattern, a.statements()))
			}
			said, answers = append(said, q.label+strings.Join(found, "; ")), append(answers, a)
		}
		fixed, err := w.ask("fix " + c.fix)
		if err != nil {
			return nil, err
		}
		gain, err := c.gain(w, answers)
		if err != nil {
			return nil, err
		}
		fmt.Printf("| [%s](../examples/%[1]s) | %s | %s | %s |\n", c.name, strings.Join(said, "<br>"), fixed.repair(), gain)
	}
	return missed, nil
}

// pick returns the first statement that each pattern matches, and the patterns that match none.
func pick(statements, patterns []string) (found, lacking []string) {
	for _, pattern := range patterns {
		if i := slices.IndexFunc(statements, regexp.MustCompile(pattern).MatchString); i >= 0 {
			found = append(found, statements[i])
		} else {
			lacking = append(lacking, pattern)
		}
	}
	return found, lacking
}
