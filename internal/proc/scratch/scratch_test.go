package scratch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestOnlyWhatIsAbandonedIsSwept(t *testing.T) {
	const dead = "whet-2000000000-"
	cases := []struct {
		name      string
		old, kept bool
	}{
		{Name(), true, true},
		{dead + idSpace() + "-1", false, false},
		{"." + dead + idSpace() + "-2", false, false},
		{dead + "000000-3", false, true}, // from another machine
		{dead + "000000-4", true, false},
		{dead + idSpace() + "-notes", true, true},
	}
	parent, longAgo := t.TempDir(), time.Now().Add(-2*abandonedAfter)
	for _, c := range cases {
		dir := filepath.Join(parent, c.name)
		if err := os.MkdirAll(filepath.Join(dir, "inner"), 0o777); err != nil || c.old && os.Chtimes(dir, longAgo, longAgo) != nil {
			t.Fatal("cannot make", dir)
		}
	}
	if _, err := Dir(parent); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if _, err := os.Stat(filepath.Join(parent, c.name)); (err == nil) != c.kept {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAFailedReplaceLeavesTheOldFile(t *testing.T) {
	name, full := filepath.Join(t.TempDir(), "out"), errors.New("no space")
	if err := errors.Join(os.WriteFile(name, nil, 0o600), Replace(name, Bytes([]byte("old")))); err != nil {
		t.Fatal(err)
	}
	err := Replace(name, func(w io.Writer) error { return errors.Join(Bytes([]byte("half"))(w), full) })
	text, _ := os.ReadFile(name)
	if left, _ := os.ReadDir(filepath.Dir(name)); !errors.Is(err, full) || string(text) != "old" || len(left) != 1 {
		t.Errorf("%v left %q, in %v", err, text, left)
	}
	if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("its permissions changed: %v, %v", info, err)
	}
	if err := Replace(filepath.Join(name+"-missing", "out"), Bytes(nil)); err == nil || strings.Contains(err.Error(), ".whet-") {
		t.Errorf("the error should name only the user's file: %v", err)
	}
}
