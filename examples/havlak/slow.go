package main

const unvisited = -1

// A node is a block in depth-first order, and a member of a disjoint set.
type node struct {
	block  *block
	number int
	last   int // the highest number among its descendants
	set    *node
	loop   *loop
}

func (n *node) find() *node {
	if n.set != n {
		n.set = n.set.find()
	}
	return n.set
}

func (n *node) isAncestorOf(other *node) bool {
	return n.number <= other.number && other.number <= n.last
}

// search numbers the blocks reachable from b, and returns the last number used.
func search(b *block, nodes []*node, number map[*block]int, next int) int {
	n := nodes[next]
	n.block, n.number, n.set = b, next, n
	number[b] = next
	for _, target := range b.out {
		if number[target] == unvisited {
			next = search(target, nodes, number, next+1)
		}
	}
	nodes[number[b]].last = next
	return next
}

// findLoops returns the loops of g, inner ones first.
func findLoops(g *graph) []*loop {
	size := len(g.blocks)
	nodes := make([]*node, size)
	backPreds := make([][]int, size)
	otherPreds := make([]map[int]bool, size)
	number := make(map[*block]int)
	for i, b := range g.blocks {
		nodes[i] = new(node)
		otherPreds[i] = make(map[int]bool)
		number[b] = unvisited
	}
	nodes = nodes[:search(g.blocks[0], nodes, number, 0)+1]

	for w, n := range nodes {
		for _, pred := range n.block.in {
			switch v := number[pred]; {
			case v == unvisited:
			case n.isAncestorOf(nodes[v]):
				backPreds[w] = append(backPreds[w], v)
			default:
				otherPreds[w][v] = true
			}
		}
	}

	var loops []*loop
	for w := len(nodes) - 1; w >= 0; w-- {
		if len(backPreds[w]) == 0 {
			continue
		}
		header := nodes[w]
		header.loop = &loop{header: header.block}
		var body []*node
		for _, v := range backPreds[w] {
			body = include(body, nodes[v].find(), header)
		}
		for i := 0; i < len(body); i++ {
			for v := range otherPreds[body[i].number] {
				if pred := nodes[v].find(); header.isAncestorOf(pred) {
					body = include(body, pred, header)
				} else {
					header.loop.irreducible = true
					otherPreds[w][pred.number] = true
				}
			}
		}
		for _, n := range body {
			if n.loop != nil {
				n.loop.parent = header.loop
			} else {
				header.loop.blocks = append(header.loop.blocks, n.block)
			}
		}
		loops = append(loops, header.loop)
	}
	return loops
}

// include adds n to the body of header's loop, and to its set, unless it is there.
func include(body []*node, n, header *node) []*node {
	if n == header {
		return body
	}
	n.set = header
	return append(body, n)
}
