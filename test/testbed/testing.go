package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	// ServersVariable makes the tests use the real servers. "make test" sets it, and
	// then a server that cannot be had is a failure.
	ServersVariable = "BILLET_TEST_SERVERS"
	// ChaosVariable turns on the tests that take minutes or need three Cassandra nodes.
	// "make chaos" sets both variables.
	ChaosVariable = "BILLET_TEST_CHAOS"
	// chaosTestPrefix starts the name of each of those tests, so that they can be chosen together.
	chaosTestPrefix = "TestChaos"
)

// Main runs a package's tests with a Bed that they share, and exits.
func Main(m *testing.M, bed **Bed) {
	var err error
	*bed, err = New(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	status := m.Run()
	if err := (*bed).Close(); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		status = 1
	}
	os.Exit(status)
}

// NeedChaos skips a test that takes minutes or needs three Cassandra nodes, unless "make chaos" runs it.
func NeedChaos(tb testing.TB) {
	tb.Helper()
	if !strings.HasPrefix(tb.Name(), chaosTestPrefix) {
		tb.Fatalf("the name of a test that only make chaos runs must start with %s", chaosTestPrefix)
	}
	if os.Getenv(ChaosVariable) == "" {
		tb.Skip("takes minutes or needs three Cassandra nodes; make chaos runs it")
	}
}

var saySkipped sync.Once

// NeedServers skips a test that needs Cassandra, MySQL or Chromium, unless they were asked for.
func NeedServers(tb testing.TB) {
	tb.Helper()
	if os.Getenv(ServersVariable) != "" {
		return
	}
	if !testing.Verbose() {
		saySkipped.Do(func() {
			dir, _ := os.Getwd() // go test has just changed to it
			printPastGoTest(fmt.Sprintf("skipping the tests of %s that need Cassandra, MySQL or Chromium; make test runs them\n", filepath.Base(dir)))
		})
	}
	tb.Skip("needs Cassandra, MySQL or Chromium; make test runs it")
}

// printPastGoTest writes straight to the terminal, because go test hides all that a
// passing package prints. It leaves a regular file alone: go test would write over the line.
func printPastGoTest(line string) {
	for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty"} {
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			continue
		}
		if os.WriteFile(path, []byte(line), 0) == nil {
			return
		}
	}
}
