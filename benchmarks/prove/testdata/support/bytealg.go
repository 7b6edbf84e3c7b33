// Package bytealg stands in for the standard library's internal one.
package bytealg

import "strings"

func IndexByteString(s string, c byte) int { return strings.IndexByte(s, c) }

func LastIndexByteString(s string, c byte) int { return strings.LastIndexByte(s, c) }
