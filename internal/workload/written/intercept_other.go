//go:build !linux || !(amd64 || arm64)

package written

func intercept(func(access), func()) bool { return false }
