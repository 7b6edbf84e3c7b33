// Kinds has one fault for each kind of finding, and some healthy code. It runs
// the case that its argument names. A comment "want KIND" marks the line that
// the case's first finding must name.
package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"sort"
	"strings"
	"sync"
	"time"
)

var (
	sink  int
	text  string
	boxed any
	data  []byte
)

func repeat(f func(i int)) {
	for start, i := time.Now(), 0; time.Since(start) < 600*time.Millisecond; {
		for range 1 + i/16 {
			f(i)
			i++
		}
	}
}

type set[T comparable] struct{ items map[T]bool }

func (s set[T]) has(item T) bool {
	return s.items[item] // want map-access in lookups
}

func lookups() {
	s := set[int]{map[int]bool{}}
	for i := range 5000 {
		s.items[i*2] = true
	}
	repeat(func(i int) {
		for j := range 100 {
			if s.has((i + j*97) % 10000) {
				sink++
			}
		}
	})
}

func filling() {
	repeat(func(int) {
		m := map[int]int{}
		for i := range 20000 {
			m[i] = i // want map-growth in filling
		}
		sink += len(m)
	})
}

func appending() {
	repeat(func(int) {
		var s []int
		for i := range 5000 {
			s = append(s, i) // want slice-growth in appending
		}
		sink += len(s)
	})
}

func boxing() {
	repeat(func(i int) {
		boxed = [2]int{i, i} // want heap-escape in boxing
	})
}

func concatenating() {
	repeat(func(int) {
		s := ""
		for range 500 {
			s += "a word " // want string-concat in concatenating
		}
		text = s
	})
}

func converting() {
	data = make([]byte, 200)
	repeat(func(int) {
		text = string(data) // want conversion in converting
	})
}

func formatting() {
	repeat(func(i int) {
		text = fmt.Sprintf("%d:%s", i, "x") // want formatting in formatting
	})
}

func compiling() {
	repeat(func(int) {
		if ok, _ := regexp.MatchString(`^[a-z]+@[a-z]+\.(com|org)$`, "a@b.org"); ok { // want regexp-compile in compiling
			sink++
		}
	})
}

type point struct {
	X, Y int
	Tags []string
}

func reflecting() {
	a, b := point{1, 2, []string{"a"}}, point{1, 2, []string{"a"}}
	repeat(func(int) {
		if reflect.DeepEqual(a, b) { // want reflection in reflecting
			sink++
		}
	})
}

func decoding() {
	repeat(func(int) {
		var p point
		_ = json.Unmarshal([]byte(`{"X": 1, "Y": 2, "Tags": ["a", "b"]}`), &p) // want reflection in decoding
	})
}

func sorting() {
	items := make([]point, 5000)
	repeat(func(int) {
		for i := range items {
			items[i].X = rand.Int()
		}
		sort.Slice(items, func(i, j int) bool { // want sorting in sorting
			return items[i].X < items[j].X
		})
	})
}

func splitting() {
	long := strings.Repeat("a few words ", 2000)
	repeat(func(int) {
		sink += len(strings.Fields(long)) // want allocation in splitting
	})
}

func statting() {
	repeat(func(int) {
		_, _ = os.Stat("/") // want syscall in statting
	})
}

func printing() {
	f, _ := os.CreateTemp("", "")
	defer os.Remove(f.Name())
	repeat(func(i int) {
		fmt.Fprintln(f, i) // want small-io in printing
	})
}

func copying() {
	f, _ := os.Open("/dev/zero")
	block := make([]byte, 1<<20)
	repeat(func(int) {
		_, _ = f.Read(block) // want syscall in copying
	})
}

func collecting() {
	for i := range 200_000 {
		cache[i] = make([]byte, 32)
	}
	repeat(func(int) {
		runtime.GC() // want gc-pressure in collecting
	})
}

var cache = map[int][]byte{}

func leaking() {
	for i := range 10_000 {
		cache[i] = make([]byte, 10_000) // want retained-memory in leaking
	}
}

func handing() {
	c := make(chan int)
	go func() {
		for range c {
			sink++
		}
	}()
	repeat(func(i int) { c <- i })
}

func starved() {
	c := make(chan int)
	go func() {
		for i := range 100 {
			time.Sleep(2 * time.Millisecond)
			c <- i
		}
		close(c)
	}()
	for i := range c { // want channel-wait in starved
		sink += i
	}
}

func holding() {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 30 {
				func() {
					mu.Lock() // want lock-contention in holding
					defer mu.Unlock()
					time.Sleep(time.Millisecond)
				}()
			}
		})
	}
	wg.Wait()
}

func mix(h, x uint64) uint64 {
	h ^= x*0x9e3779b97f4a7c15 + h<<6 + h>>2
	h ^= h>>30*0xbf58476d1ce4e5b9 + h>>27*0x94d049bb133111eb
	h ^= h>>31*0xbf58476d1ce4e5b9 + h>>23*0x94d049bb133111eb
	h ^= h>>29*0xbf58476d1ce4e5b9 + h>>19*0x94d049bb133111eb
	h ^= h>>17*0xbf58476d1ce4e5b9 + h>>13*0x94d049bb133111eb
	h ^= h>>15*0xbf58476d1ce4e5b9 + h>>12*0x94d049bb133111eb
	return h ^ h>>11*0xbf58476d1ce4e5b9 + h>>7*0x94d049bb133111eb
}

func mixing() {
	repeat(func(i int) { sink = int(mix(uint64(sink), uint64(i))) })
}

// healthy uses a little of everything, the way that good code does.
func healthy() {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	table := make([]float64, 5_000_000)
	var mu sync.Mutex
	results := map[int]float64{}
	var wg sync.WaitGroup
	for w := range 2 {
		wg.Go(func() {
			repeat(func(i int) {
				sum := 0.0
				for j := range 100_000 {
					sum += math.Sqrt(table[j] + float64(j))
				}
				digest := sha256.Sum256(fmt.Append(nil, sum))
				mu.Lock()
				results[w] = sum + float64(digest[0])
				mu.Unlock()
			})
		})
	}
	wg.Wait()
	fmt.Fprintln(out, len(results))
}

func sleeping() { time.Sleep(400 * time.Millisecond) }

func main() {
	map[string]func(){
		"lookups": lookups, "filling": filling, "appending": appending, "boxing": boxing,
		"concatenating": concatenating, "converting": converting, "formatting": formatting,
		"compiling": compiling, "reflecting": reflecting, "decoding": decoding, "sorting": sorting,
		"splitting": splitting, "statting": statting, "printing": printing, "copying": copying,
		"collecting": collecting, "leaking": leaking, "handing": handing, "starved": starved,
		"holding": holding, "mixing": mixing, "healthy": healthy, "sleeping": sleeping,
	}[os.Args[1]]()
}
