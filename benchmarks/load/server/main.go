// Server answers every request with two bytes, as cheaply as Go can, so that a
// load generator's own cost shows. It prints its URL, and ends with its input.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"github.com/valyala/fasthttp"
)

func main() {
	freeze := flag.Bool("freeze", false, "answer nothing for the last second of every five")
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	go func() {
		log.Fatal(fasthttp.Serve(listener, func(ctx *fasthttp.RequestCtx) {
			if phase := ctx.Time().Sub(start) % (5 * time.Second); *freeze && phase >= 4*time.Second {
				time.Sleep(5*time.Second - phase)
			}
			ctx.SetBodyString("ok")
		}))
	}()
	fmt.Printf("http://%s/\n", listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
