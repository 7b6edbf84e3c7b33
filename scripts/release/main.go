// Release builds whet's archives for Linux, macOS and Windows, on amd64 and
// arm64, with their checksums. Run it at the top of a clean checkout of a tag:
//
//	go run ./scripts/release DIR
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./scripts/release DIR")
	}
	if err := release(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func release(out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			name, archive, err := platform{goos, goarch}.archive()
			if err != nil {
				return fmt.Errorf("%s/%s: %w", goos, goarch, err)
			}
			if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
			log.Print(name)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

type platform struct{ os, arch string }

func (p platform) goOutput(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// archive builds whet, and packs it with its manual and the licences.
func (p platform) archive() (name string, archive []byte, err error) {
	dir, err := os.MkdirTemp("", "whet-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)

	executable, pack, extension := "whet", packTar, ".tar.gz"
	if p.os == "windows" {
		executable, pack, extension = "whet.exe", packZip, ".zip"
	}
	binary := filepath.Join(dir, executable)
	if _, err := p.goOutput("build", "-buildvcs=true", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/whet"); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	notices, err := p.notices(".")
	if err != nil {
		return "", nil, err
	}
	files, err := readManual(".")
	if err != nil {
		return "", nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	files = append(files, file{executable, 0o755, program}, file{"NOTICES", 0o644, notices})

	name = fmt.Sprintf("whet_%s_%s_%s", info.Main.Version, p.os, p.arch)
	archive, err = pack(name, files)
	return name + extension, archive, err
}
