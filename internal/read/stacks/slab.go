package stacks

// A slab hands out small slices from large blocks, so that a million stacks
// cost a few hundred allocations and nothing is copied as the store grows.
type slab[T any] struct {
	free      []T
	blockSize int
	taken     int
}

const (
	firstBlock   = 1 << 10
	largestBlock = 1 << 18
)

// take returns n zeroed elements.
func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.blockSize = min(max(2*s.blockSize, firstBlock), largestBlock)
		s.free = make([]T, max(n, s.blockSize))
	}
	taken := s.free[:n:n]
	s.free, s.taken = s.free[n:], s.taken+n
	return taken
}

func (s *slab[T]) clone(items []T) []T {
	taken := s.take(len(items))
	copy(taken, items)
	return taken
}
