package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"strings"
	"testing"
)

func TestNoticesFollowWhatIsLinked(t *testing.T) {
	for goos, mousetrap := range map[string]bool{"linux": false, "windows": true} {
		text, err := platform{goos, "amd64"}.notices("../..")
		if err != nil {
			t.Fatal(err)
		}
		for part, want := range map[string]bool{
			"==== github.com/spf13/cobra v": true, "Apache License": true, "preact": true,
			"/mousetrap v": mousetrap, "stretchr/testify": false,
		} {
			if strings.Contains(string(text), part) != want {
				t.Errorf("%s: holding %q is not %t", goos, part, want)
			}
		}
	}
}

func TestArchivesKeepTheExecutable(t *testing.T) {
	files := []file{{"whet", 0o755, []byte("program")}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	packed, err := packTar("top", files)
	must(err)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	must(err)
	r := tar.NewReader(unzipped)
	header, err := r.Next()
	must(err)
	if data, _ := io.ReadAll(r); header.Name != "top/whet" || header.Mode != 0o755 || string(data) != "program" {
		t.Errorf("the tar file has %+v with %q", header, data)
	}

	packed, err = packZip("top", files)
	must(err)
	tree, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(err)
	if data, err := fs.ReadFile(tree, "top/whet"); string(data) != "program" {
		t.Errorf("the zip file has %q, %v", data, err)
	}
}
