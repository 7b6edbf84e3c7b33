package plaintext

import (
	"io"
	"strings"
	"testing"
)

func TestNewReader(t *testing.T) {
	for saved, want := range map[string]string{
		"é\xff": "é\xff", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "": "",
	} {
		if got, err := io.ReadAll(NewReader(strings.NewReader(saved))); err != nil || string(got) != want {
			t.Errorf("%q gave %q, %v", saved, got, err)
		}
	}
}

func TestALongLineComesInOneRead(t *testing.T) {
	line := strings.Repeat("x", 1<<20)
	if n, err := NewReader(strings.NewReader(line)).Read(make([]byte, len(line))); n != len(line) {
		t.Errorf("read %d bytes, %v", n, err)
	}
}
