// Package suite has benchmarks whose work is known: an iteration does 100 equal
// units, and $PLANT more.
package suite

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var sink uint64

func measure(b *testing.B, unit func()) {
	plant, _ := strconv.Atoi(os.Getenv("PLANT"))
	for b.Loop() {
		for range 100 + plant {
			unit()
		}
	}
}

func numbers(n int) []int { return rand.New(rand.NewPCG(1, 2)).Perm(n) }

func BenchmarkHash(b *testing.B) {
	data := numbers(512)
	measure(b, func() {
		hash := sink
		for _, v := range data {
			hash = (hash ^ uint64(v)) * 1099511628211
		}
		sink = hash
	})
}

func BenchmarkSort(b *testing.B) {
	data, scratch := numbers(64), make([]int, 64)
	measure(b, func() {
		copy(scratch, data)
		slices.Sort(scratch)
	})
}

func BenchmarkMap(b *testing.B) {
	keys, table := numbers(128), map[int]uint64{}
	for _, key := range keys {
		table[key] = uint64(key)
	}
	measure(b, func() {
		for _, key := range keys {
			sink += table[key]
		}
	})
}

func BenchmarkFormat(b *testing.B) {
	data, text := numbers(16), make([]byte, 0, 64)
	measure(b, func() {
		for _, v := range data {
			sink += uint64(len(strconv.AppendFloat(text, float64(v)/7, 'g', -1, 64)))
		}
	})
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

var kept *tree

func BenchmarkAllocate(b *testing.B) {
	measure(b, func() { kept = grow(6) })
}

func BenchmarkDecode(b *testing.B) {
	text := []byte(`{"id": 12, "name": "whet", "tags": ["a", "b", "c"], "owner": {"id": 7, "admin": true}}`)
	measure(b, func() {
		var v map[string]any
		if err := json.Unmarshal(text, &v); err != nil {
			b.Fatal(err)
		}
		sink += uint64(len(v))
	})
}

func BenchmarkIndex(b *testing.B) {
	text := strings.Repeat("The quick brown Fox jumps over the lazy Dog and runs far Away ", 2)
	measure(b, func() {
		index := map[string][]int{}
		for i, word := range strings.Fields(text) {
			index[strings.ToLower(word)] = append(index[strings.ToLower(word)], i)
		}
		sink += uint64(len(index))
	})
}

// BenchmarkCache keeps 16 MB alive, so that its collections are long and far apart.
func BenchmarkCache(b *testing.B) {
	cache, next := make([]*tree, 1<<14), 0
	for i := range cache {
		cache[i] = grow(6)
	}
	measure(b, func() { cache[next], next = grow(6), (next+1)%len(cache) })
}
