// Blur applies a Gaussian blur on every core, and then spends longer encoding
// the result on one. With -fast it writes the same pixels uncompressed.
package main

import (
	"flag"
	"fmt"
	"image"
	"image/png"
	"io"
	"log"
	"math/rand/v2"
	"sync"
)

// kernel is a row of Pascal's triangle, which approximates a Gaussian.
var kernel = [...]int{1, 8, 28, 56, 70, 56, 28, 8, 1}

func main() {
	fast := flag.Bool("fast", false, "write the image uncompressed")
	size := flag.Int("size", 2048, "width and height in pixels")
	flag.Parse()

	if err := write(io.Discard, blur(noise(*size)), *fast); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("blurred %d pixels\n", *size**size)
}

func noise(size int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, size, size))
	_, _ = rand.NewChaCha8([32]byte{1}).Read(img.Pix)
	return img
}

func blur(src *image.Gray) *image.Gray {
	dst := image.NewGray(src.Rect)
	var wg sync.WaitGroup
	for y := range src.Rect.Dy() {
		wg.Go(func() { blurRow(dst, src, y) })
	}
	wg.Wait()
	return dst
}

func blurRow(dst, src *image.Gray, y int) {
	last := src.Rect.Dx() - 1
	for x := range last + 1 {
		sum := 0
		for j, down := range kernel {
			row := src.Pix[min(max(y+j-len(kernel)/2, 0), last)*src.Stride:]
			for i, across := range kernel {
				sum += down * across * int(row[min(max(x+i-len(kernel)/2, 0), last)])
			}
		}
		dst.Pix[y*dst.Stride+x] = uint8(sum >> 16)
	}
}

func write(w io.Writer, img image.Image, fast bool) error {
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if fast {
		encoder.CompressionLevel = png.NoCompression
	}
	return encoder.Encode(w, img)
}
