package web

import "slices"

// recent keeps the last few things that were costly to make.
type recent[K comparable, V any] struct {
	limit   int
	entries []entry[K, V] // the most recently used last
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func (r *recent[K, V]) get(key K, build func() (V, error)) (V, error) {
	found := entry[K, V]{key: key}
	if i := slices.IndexFunc(r.entries, func(e entry[K, V]) bool { return e.key == key }); i >= 0 {
		found = r.entries[i]
		r.entries = slices.Delete(r.entries, i, i+1)
	} else {
		var err error
		if found.value, err = build(); err != nil {
			return found.value, err
		}
	}
	r.entries = append(r.entries, found)
	r.entries = slices.Delete(r.entries, 0, max(len(r.entries)-r.limit, 0))
	return found.value, nil
}
