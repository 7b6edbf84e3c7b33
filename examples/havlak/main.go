// Havlak finds the loops of a large control-flow graph, over and over, with the
// algorithm of Paul Havlak's "Nesting of Reducible and Irreducible Loops".
package main

import (
	"flag"
	"fmt"
)

// A loop is a header and the blocks that belong to no loop inside it.
type loop struct {
	header      *block
	blocks      []*block
	parent      *loop
	irreducible bool
}

func main() {
	fast := flag.Bool("fast", false, "use the fast form")
	size := flag.Int("size", 100, "outer loops in each of the ten branches")
	rounds := flag.Int("rounds", 50, "times to find the loops")
	flag.Parse()

	g := buildGraph(*size)
	find := findLoops
	if *fast {
		find = new(finder).findLoops
	}
	var count int
	for range *rounds {
		count = len(find(g))
	}
	fmt.Println(count, "loops")
}
