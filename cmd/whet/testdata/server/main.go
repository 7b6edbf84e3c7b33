// Server works until a signal ends it. It prints "ready PID" once it has done
// enough to be sampled, where PID is a child that it leaves running.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

var sink int

func spin() {
	for i := range 100_000_000 {
		sink += i
	}
}

func main() {
	child := exec.Command("sleep", "600")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		panic(err)
	}
	ready := func() {
		spin()
		fmt.Println("ready", child.Process.Pid)
	}
	switch os.Args[1] {
	case "default":
		ready()
		time.Sleep(time.Hour)
	case "context":
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		ready()
		<-ctx.Done()
		stop() // a second signal would now kill it
		time.Sleep(500 * time.Millisecond)
		fmt.Println("graceful")
	case "reraise":
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		ready()
		sig := <-signals
		signal.Reset(sig)
		_ = syscall.Kill(os.Getpid(), sig.(syscall.Signal))
		time.Sleep(time.Hour)
	}
}
