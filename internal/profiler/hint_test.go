package profiler

import "testing"

func TestAProfileBehindAFlagIsNotBlamed(t *testing.T) {
	const flagged = "func main() {\n\tif *file != \"\" {\n\t\tpprof.StartCPUProfile(f)\n\t}\n}\n"
	const always = "func main() {\n\tf := create()\n\n\tif err := pprof.StartCPUProfile(f); err != nil {\n\t}\n}\n"
	if startsOwnProfile([]byte(flagged), []string{"in.js"}) {
		t.Error("blamed without its flag")
	}
	if !startsOwnProfile([]byte(flagged), []string{"-cpuprofile=x"}) || !startsOwnProfile([]byte(always), nil) {
		t.Error("not blamed where it runs")
	}
}
