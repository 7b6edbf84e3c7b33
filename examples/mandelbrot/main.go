// Mandelbrot renders the Mandelbrot set as a PNG image, sharing out the work
// in one of five ways. Only "row" and "buffered" use the cores well.
package main

import (
	"flag"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"log"
	"runtime"
	"sync"
)

var modes = map[string]func(*image.Gray){
	"seq":        sequential,
	"pixel":      goroutinePerPixel,
	"row":        goroutinePerRow,
	"unbuffered": func(img *image.Gray) { workers(img, 0) },
	"buffered":   func(img *image.Gray) { workers(img, len(img.Pix)) },
}

func main() {
	mode := flag.String("mode", "seq", "seq, pixel, row, unbuffered or buffered")
	size := flag.Int("size", 1024, "width and height in pixels")
	flag.Parse()
	render, ok := modes[*mode]
	if !ok {
		log.Fatalf("unknown mode %q", *mode)
	}

	img := image.NewGray(image.Rect(0, 0, *size, *size))
	render(img)
	sum := crc32.NewIEEE()
	if err := png.Encode(sum, img); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("image %08x\n", sum.Sum32())
}

func sequential(img *image.Gray) {
	for y := range img.Rect.Dy() {
		paintRow(img, y)
	}
}

func goroutinePerPixel(img *image.Gray) {
	var wg sync.WaitGroup
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			wg.Go(func() { paint(img, x, y) })
		}
	}
	wg.Wait()
}

func goroutinePerRow(img *image.Gray) {
	var wg sync.WaitGroup
	for y := range img.Rect.Dy() {
		wg.Go(func() { paintRow(img, y) })
	}
	wg.Wait()
}

func workers(img *image.Gray, buffer int) {
	pixels := make(chan image.Point, buffer)
	var wg sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for p := range pixels {
				paint(img, p.X, p.Y)
			}
		})
	}
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			pixels <- image.Pt(x, y)
		}
	}
	close(pixels)
	wg.Wait()
}

func paintRow(img *image.Gray, y int) {
	for x := range img.Rect.Dx() {
		paint(img, x, y)
	}
}

// paint shades a pixel by how soon its orbit escapes.
func paint(img *image.Gray, x, y int) {
	const limit = 2000
	scale := 3 / float64(img.Rect.Dx())
	c := complex(float64(x)*scale-2.2, float64(y)*scale-1.5)
	n := 0
	for z := c; n < limit && real(z)*real(z)+imag(z)*imag(z) < 4; n++ {
		z = z*z + c
	}
	img.SetGray(x, y, color.Gray{Y: uint8(n % limit * 8)})
}
