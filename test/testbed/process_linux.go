package testbed

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before its parent has
// seen it, and kills the child even if the parent is killed. A session of its own
// also gives each child a fair share of the cores, as a systemd unit or container
// would get. In one session, Cassandra's hundred threads would crowd out the rest.
func childAttributes(group uint32) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if group != 0 {
		attributes.Credential = &syscall.Credential{Gid: group, NoSetGroups: true}
	}
	return attributes
}
