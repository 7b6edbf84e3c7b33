// Service fills a heap of about 1 GiB and ten million objects, prints how much
// the collector finds alive, and waits for its input to end.
package main

import (
	"container/list"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
)

type session struct {
	id      string
	user    *user
	payload []byte
	state   any
}

type user struct {
	name     string
	referrer *user
}

type cart struct{ items []int64 }

var sessions struct {
	byID   map[string]*session
	recent list.List
}

func main() {
	const count = 1_430_000 // of seven objects each
	random := rand.New(rand.NewPCG(1, 2))
	sessions.byID = map[string]*session{}
	users := make([]*user, 1, count+1)
	for i := range count {
		id := "session-0000000-" + strconv.Itoa(i)
		// The referrers send a walk all over the heap, as a real program's pointers do.
		u := &user{id, users[random.IntN(len(users))]}
		s := &session{id, u, make([]byte, 256+random.IntN(384)), &cart{make([]int64, 8)}}
		users, sessions.byID[id] = append(users, u), s
		sessions.recent.PushBack(s)
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println(stats.HeapAlloc, stats.HeapObjects)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
