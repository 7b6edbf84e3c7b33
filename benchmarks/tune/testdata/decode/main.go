// Decode parses JSON on two goroutines and keeps the latest results. It runs
// for about half a second, and the collector has a part in that.
package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

func main() {
	doc := []byte("[" + strings.Repeat(`{"id":1,"name":"gopher","tags":["a","b","c"],"pos":{"x":1.5,"y":2}},`, 200) + "1]")
	var kept [2][40]any
	var wg sync.WaitGroup
	for w := range kept {
		wg.Go(func() {
			for i := range 600 {
				var v any
				_ = json.Unmarshal(doc, &v)
				kept[w][i%40] = v
			}
		})
	}
	wg.Wait()
	fmt.Println(len(kept))
}
