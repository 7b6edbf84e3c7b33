//go:build go1.24 && !unix

package recorder

import "os"

func mapTally(*os.File) *liveTally { return nil }
