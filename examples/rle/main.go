// Rle run-length encodes a generated file and decodes it again, with a system
// call for every byte.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// encode writes each run of up to 255 equal bytes as its length and the byte.
func encode(w io.Writer, r io.Reader) error {
	var next [1]byte
	var run [2]byte
	for {
		_, err := r.Read(next[:])
		if err != nil && err != io.EOF {
			return err
		}
		if run[0] > 0 && (err == io.EOF || next[0] != run[1] || run[0] == 255) {
			if _, err := w.Write(run[:]); err != nil {
				return err
			}
			run[0] = 0
		}
		if err == io.EOF {
			return nil
		}
		run[0], run[1] = run[0]+1, next[0]
	}
}

func decode(w io.Writer, r io.Reader) error {
	var run [2]byte
	for {
		if _, err := io.ReadFull(r, run[:]); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for range run[0] {
			if _, err := w.Write(run[1:]); err != nil {
				return err
			}
		}
	}
}

func encodeFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer out.Close()
	return encode(out, in)
}

func decodeFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer out.Close()
	return decode(out, in)
}

// generate returns size bytes in runs of random length, always the same.
func generate(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 0, size+8)
	for len(data) < size {
		b := byte('a' + random.IntN(26))
		for range 1 + random.IntN(8) {
			data = append(data, b)
		}
	}
	return data[:size]
}

// roundTrip encodes and decodes data in dir, and returns the encoded form.
func roundTrip(dir string, data []byte, fast bool) ([]byte, error) {
	pack, unpack := encodeFile, decodeFile
	if fast {
		pack, unpack = buffered(encode), buffered(decode)
	}
	plain, packed, unpacked := filepath.Join(dir, "plain"), filepath.Join(dir, "packed"), filepath.Join(dir, "unpacked")
	if err := os.WriteFile(plain, data, 0o666); err != nil {
		return nil, err
	}
	if err := pack(packed, plain); err != nil {
		return nil, err
	}
	if err := unpack(unpacked, packed); err != nil {
		return nil, err
	}
	if got, err := os.ReadFile(unpacked); err != nil {
		return nil, err
	} else if !bytes.Equal(got, data) {
		return nil, fmt.Errorf("decoding gave %d other bytes", len(got))
	}
	return os.ReadFile(packed)
}

func main() {
	fast := flag.Bool("fast", false, "use the fast form")
	size := flag.Int("size", 1_000_000, "bytes to generate")
	flag.Parse()

	dir, err := os.MkdirTemp("", "rle")
	if err != nil {
		log.Fatal(err)
	}
	packed, err := roundTrip(dir, generate(*size), *fast)
	os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes to %d, checksum %08x\n", *size, len(packed), crc32.ChecksumIEEE(packed))
}
