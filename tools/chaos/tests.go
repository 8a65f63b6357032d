package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"billet/test/testbed"
)

// runLongTests runs test/e2e on three Cassandra nodes, with the tests that "make
// test" leaves out, and under the race detector as that does. A test's name must contain only.
func runLongTests(ctx context.Context, only string) error {
	cmd := exec.CommandContext(ctx, "go", "test", "-race", "-gcflags=modernc.org/...=-d=checkptr=0", "-count=1", "-v", "-parallel=4", "-timeout=45m",
		"-run", strings.ReplaceAll(regexp.QuoteMeta(only), `\|`, "|"), "billet/test/e2e")
	cmd.Env = append(os.Environ(), testbed.ServersVariable+"=1", testbed.ChaosVariable+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the long tests failed: %w", err)
	}
	return nil
}
