package proc

import (
	"os"
	"os/exec"
	"runtime"
)

// Browse opens an address in $BROWSER, or in the system's browser. That is the
// user's, so unlike whet's other children it outlives whet.
func Browse(url string) error {
	program, args := "xdg-open", []string{url}
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		program = browser
	case runtime.GOOS == "darwin":
		program = "open"
	case runtime.GOOS == "windows":
		program, args = "rundll32", []string{"url.dll,FileProtocolHandler", url}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	return startDetached(path, args)
}
