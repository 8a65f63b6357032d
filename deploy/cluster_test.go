package deploy_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

var (
	bed          *testbed.Bed
	startCluster = sync.OnceValues(func() (*testbed.System, error) {
		return bed.Cluster(testbed.ClusterOptions{Nodes: 1, Secure: true, Balanced: true})
	})
)

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

// fixture is a cluster as the manual sets it up, used by its admin through HAProxy.
type fixture struct {
	*testing.T
	*testbed.System
	*client.Client
}

// secureCluster returns the cluster that this package's tests share. They take
// turns on it, since several kill its processes.
func secureCluster(t *testing.T) fixture {
	testbed.NeedServers(t)
	s, err := startCluster()
	check(t, err)
	check(t, s.Start()) // restarts whatever an earlier test killed
	c, err := client.New(s.Balancer.API, s.Token)
	check(t, err)
	return fixture{t, s, c}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	check(t, testbed.Eventually(t.Context(), time.Minute, try))
}

func (s fixture) create(req client.CreateRequest) client.Link {
	s.Helper()
	l, err := s.Create(s.Context(), req)
	check(s.T, err)
	return l
}

func redirects(ctx context.Context, via http.RoundTripper, url, target string) error {
	got, err := testbed.Visit(ctx, via, http.MethodGet, url)
	if err == nil && got.Location != target {
		err = fmt.Errorf("%s answers %d with %.80q, want %.80q", url, got.Status, got.Location, target)
	}
	return err
}

// run runs a program in dir, with more variables, and returns its standard output.
func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}
