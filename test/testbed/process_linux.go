package testbed

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before its parent has
// seen it, and kills the child even if the parent is killed. Linux shares the
// cores among sessions, as it does among systemd's units and containers; in one
// session, Cassandra's hundred threads would crowd out the rest.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
