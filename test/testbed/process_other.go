//go:build !linux

package testbed

import "syscall"

// childAttributes leaves a child in its parent's group, since only Linux can
// promise to kill it otherwise.
func childAttributes(uint32) *syscall.SysProcAttr { return nil }
