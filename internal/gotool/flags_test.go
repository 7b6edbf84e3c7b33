package gotool

import (
	"fmt"
	"slices"
	"testing"
)

func TestLinkFlagsJoinTheUsers(t *testing.T) {
	tool := Tool{Env: Env{GOFLAGS: `-mod=mod '-ldflags=-s -w'`}, Flags: []string{"-tags=a", "-ldflags=all=-X a.b=c"}}
	want := []string{"-tags=a", "-ldflags=-new", "-ldflags=-s -w -new", "-ldflags=all=-X a.b=c -new"}
	if got := tool.WithLinkFlags("-new").Flags; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func ExampleSplitPattern() {
	fmt.Printf("%q\n", SplitPattern(`A/[/]b|(C|D)\/e`))
	fmt.Println(ExactPattern("BenchmarkA/n=1.5"))
	// Output:
	// [["A" "[/]b"] ["(C|D)\\/e"]]
	// ^BenchmarkA$/^n=1\.5$
}

func TestTestArgsComeFromGOFLAGS(t *testing.T) {
	tool := Tool{Env: Env{GOFLAGS: "-mod=mod -cpu=4 --short -count=3 -cpu=1,2 -test.skip=Slow"}}
	want := []string{"-test.cpu=1,2", "-test.short=true", "-test.skip=Slow"}
	if got := tool.TestArgs(); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
