package main

import (
	"errors"
	"log"
	"math/rand/v2"
	"os"
)

// generateText writes size bytes of made-up words to a temporary file, always
// the same ones, and returns its name.
func generateText(size int) string {
	const symbols = "etaoinshrdlucmfwypvbgkqjx     ,\n" // 32, so five bits pick one
	source := rand.NewPCG(1, 2)
	text := make([]byte, 0, size+12)
	for len(text) < size {
		bits := source.Uint64()
		for range 12 {
			text = append(text, symbols[bits%32])
			bits /= 32
		}
	}
	f, err := os.CreateTemp("", "words")
	if err == nil {
		_, err = f.Write(text[:size])
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
	return f.Name()
}
