package main

import "syscall"

// Where Yama lets only an ancestor read a process, this lets the tests' other commands of the same user do so.
func init() {
	const setPtracer, anyone = 0x59616d61, ^uintptr(0)
	syscall.RawSyscall(syscall.SYS_PRCTL, setPtracer, anyone, 0)
}
