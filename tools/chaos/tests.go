package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"billet/test/testbed"
)

// runLongTests runs the tests of test/e2e that take too long for "make test",
// under the race detector as that does. Their names must contain only.
func runLongTests(ctx context.Context, only string) error {
	cmd := exec.CommandContext(ctx, "go", "test", "-race", "-gcflags=modernc.org/...=-d=checkptr=0", "-count=1", "-v", "-timeout=30m",
		"-run", "^"+testbed.ChaosTestPrefix+".*"+regexp.QuoteMeta(only), "billet/test/e2e")
	cmd.Env = append(os.Environ(), testbed.ServersVariable+"=1", testbed.ChaosVariable+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the long tests failed: %w", err)
	}
	return nil
}
