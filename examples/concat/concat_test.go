package concat

import "testing"

var (
	request = Request{ID: 482913, Host: "files.example.com:8443", Path: "/archive/2024/reports/summary.pdf"}
	ways    = []struct {
		name string
		line func(Request) string
	}{{"plus", Plus}, {"buffer", Buffer}, {"sprintf", Sprintf}, {"builder", Builder}, {"append", Append}}
)

func TestWaysAgree(t *testing.T) {
	const want = "482913 files.example.com:8443 /archive/2024/reports/summary.pdf"
	for _, way := range ways {
		if got := way.line(request); got != want {
			t.Errorf("%s gives %q", way.name, got)
		}
	}
}

func BenchmarkConcat(b *testing.B) {
	for _, way := range ways {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				way.line(request)
			}
		})
	}
}
