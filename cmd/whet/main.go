// Whet makes Go programs faster and proves it. Run "whet help" for its commands.
package main

import (
	"os"

	"github.com/whet/whet/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
