package tracee

import "golang.org/x/sys/unix"

func threadOf(r *unix.PtraceRegs) Thread {
	return Thread{PC: r.Pc, SP: r.Sp, LR: r.Regs[30], Registers: r.Regs[:28]}
}
