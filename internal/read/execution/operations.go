package execution

// Operations estimates how many iterations of a benchmark a kind of profile
// covers, or returns 0. That is more than the benchmark reports, which is its
// last round alone.
func (s *Summary) Operations(kind, benchmark string) float64 {
	if kind != CPU && (kind != Allocs || s.ExactAllocations) {
		return 0 // the profile is from another pass
	}
	for _, p := range s.Processes {
		if p.Benchmark == benchmark && p.NsPerOp > 0 {
			return float64(p.Runtime.Elapsed-p.Untimed) / p.NsPerOp
		}
	}
	return 0
}
