package execution

// Operations returns how many iterations of a benchmark a kind of profile covers,
// or 0 if that is not known.
func (s *Summary) Operations(kind, benchmark string) float64 {
	for _, c := range s.Coverage {
		if c.Kind == kind && c.Benchmark == benchmark {
			return float64(c.Iterations)
		}
	}
	// A run that has no counts holds every round of the benchmark, and only an
	// estimate can be made. It is of no use for a profile from another pass.
	if kind != CPU && (kind != Allocs || s.ExactAllocations) {
		return 0
	}
	for _, p := range s.Processes {
		if p.Benchmark == benchmark && p.NsPerOp > 0 {
			return float64(p.Runtime.Elapsed-p.Untimed) / p.NsPerOp
		}
	}
	return 0
}
