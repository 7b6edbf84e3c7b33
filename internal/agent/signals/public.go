//go:build go1.21 && whetpublic

package signals

import "syscall"

// Watch returns false: public interfaces cannot observe a signal without
// changing what it does.
func Watch(Observer, func(syscall.Signal)) bool { return false }
