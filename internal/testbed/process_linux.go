package testbed

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before its parent has
// seen it, and kills the child even if the parent is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
