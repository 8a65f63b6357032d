package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// serversVariable makes the tests use the real servers. "make test" sets it, and
// then a server that cannot be had is a failure.
const serversVariable = "BILLET_TEST_SERVERS"

// Main runs a package's tests with a Bed that they share, and exits.
func Main(m *testing.M, bed **Bed) {
	var err error
	status := 1
	if *bed, err = New(context.Background()); err == nil {
		status = m.Run()
		err = (*bed).Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		status = 1
	}
	os.Exit(status)
}

var saySkipped sync.Once

// NeedServers skips a test that needs Cassandra, MySQL or Chromium, unless they were asked for.
func NeedServers(tb testing.TB) {
	tb.Helper()
	if os.Getenv(serversVariable) != "" {
		return
	}
	if !testing.Verbose() {
		saySkipped.Do(func() {
			dir, _ := os.Getwd() // go test has just changed to it
			tell(fmt.Sprintf("skipping the tests of %s that need Cassandra, MySQL or Chromium; make test runs them\n", filepath.Base(dir)))
		})
	}
	tb.Skip("needs Cassandra, MySQL or Chromium; make test runs it")
}

// tell reaches the person who ran go test, which hides all that a passing
// package prints. A regular file is left alone: go test would write over the line.
func tell(line string) {
	for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty"} {
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			continue
		}
		if os.WriteFile(path, []byte(line), 0) == nil {
			return
		}
	}
}
