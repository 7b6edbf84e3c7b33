// Mandelweb serves the Mandelbrot set as a PNG image at GET /mandelbrot, and
// net/http/pprof beside it. A request takes some milliseconds of CPU, so it
// answers promptly under light load and queues for the cores under overload.
//
// With -fast it skips the points that are known to be inside the set.
package main

import (
	"flag"
	"image"
	"image/color"
	"image/png"
	"log"
	"net/http"
	_ "net/http/pprof"
	"sync"
	"time"
)

const (
	size  = 96
	limit = 2000
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "serve on this `address` until stopped")
	fast := flag.Bool("fast", false, "skip the points known to be inside the set")
	flag.Parse()

	http.HandleFunc("GET /mandelbrot", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		_ = png.Encode(w, render(*fast)) // fails only if the client has gone
	})
	server := &http.Server{Addr: *addr, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

// render paints each row in a goroutine of its own.
func render(fast bool) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, size, size))
	var wg sync.WaitGroup
	for y := range size {
		wg.Go(func() {
			for x := range size {
				c := complex(float64(x)*3/size-2.2, float64(y)*3/size-1.5)
				if !fast || !inside(c) {
					img.SetGray(x, y, color.Gray{Y: uint8(escape(c) % limit * 8)})
				}
			}
		})
	}
	wg.Wait()
	return img
}

// escape returns the steps that the orbit of c takes to escape, up to limit.
func escape(c complex128) int {
	n := 0
	for z := c; n < limit && real(z)*real(z)+imag(z)*imag(z) < 4; n++ {
		z = z*z + c
	}
	return n
}

// inside reports whether c lies in the main cardioid or the largest disc.
func inside(c complex128) bool {
	x, yy := real(c), imag(c)*imag(c)
	q := (x-0.25)*(x-0.25) + yy
	return q*(q+x-0.25) < yy/4 || (x+1)*(x+1)+yy < 1.0/16
}
