// Generate writes a synthetic CPU profile to standard output.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/whet/whet/internal/read/stacks/synthetic"
)

func main() {
	var program synthetic.Program
	samples := flag.Int("samples", 100_000, "how many samples")
	flag.IntVar(&program.Functions, "functions", 5000, "how many functions")
	flag.IntVar(&program.MaxDepth, "depth", 32, "the most calls in a stack, not counting inlined ones")
	flag.Parse()
	if err := program.Profile(*samples, 1).Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
