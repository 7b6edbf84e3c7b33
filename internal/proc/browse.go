package proc

import (
	"os"
	"os/exec"
	"runtime"
)

// Browse opens an address in $BROWSER, or in the system's browser. That is the
// user's, so it is not waited for.
func Browse(url string) error {
	cmd := exec.Command("xdg-open", url)
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, url)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", url)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
