// Shop is a small program with something for every view: allocation, a lock,
// channels, tasks, regions and collections.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime"
	"runtime/trace"
	"sync"
	"time"
)

func receipt(items int) string {
	text := ""
	for i := range items {
		text += fmt.Sprintf("item %d\n", i)
	}
	return text
}

type order struct{ reply chan string }

// serve passes one batch of orders from short-lived goroutines to a few clerks.
func serve(customers, items int) {
	ctx, task := trace.NewTask(context.Background(), "batch")
	defer task.End()
	orders := make(chan order)
	var till sync.Mutex
	var clerks, queue sync.WaitGroup
	for range 4 {
		clerks.Go(func() {
			for o := range orders {
				region := trace.StartRegion(ctx, "checkout")
				till.Lock()
				text := receipt(items)
				till.Unlock()
				region.End()
				o.reply <- text
			}
		})
	}
	for range customers {
		queue.Go(func() {
			o := order{make(chan string)}
			for range 3 {
				orders <- o
				<-o.reply
			}
		})
	}
	queue.Wait()
	close(orders)
	clerks.Wait()
}

// record traces tiny orders until the file has a size.
func record(name string, size int64) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := trace.Start(f); err != nil {
		return err
	}
	defer trace.Stop()
	for {
		serve(500, 1)
		if info, err := f.Stat(); err != nil || info.Size() >= size {
			return err
		}
	}
}

func main() {
	items := flag.Int("items", 400, "in each order")
	addr := flag.String("addr", "", "serve receipts over HTTP here")
	traceFile := flag.String("trace", "", "write a trace of 200 MB to this file")
	flag.Parse()
	switch {
	case *traceFile != "":
		if err := record(*traceFile, 200e6); err != nil {
			log.Fatal(err)
		}
	case *addr != "":
		log.Fatal(http.ListenAndServe(*addr, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, receipt(*items))
		})))
	default:
		for range 30 {
			serve(20, *items)
			time.Sleep(time.Millisecond)
		}
		runtime.GC()
	}
}
