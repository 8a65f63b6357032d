// Package testbed owns starting, killing and freezing real Cassandra, MySQL and
// billet processes on this machine. It serves the tests and the tools alike.
// Everything listens on loopback, and dies with the process that started it.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Bed is a temporary folder and the processes that work in it.
type Bed struct {
	Dir string
	// Progress is told about the slow steps.
	Progress io.Writer

	ctx    context.Context
	billet func() (string, error)

	mu        sync.Mutex
	processes []*Process
	ports     map[int]bool
	folders   map[string]int
}

// New makes an empty Bed. When ctx ends, whatever is waiting for a server gives up.
func New(ctx context.Context) (*Bed, error) {
	dir, err := os.MkdirTemp("", "billet-")
	b := &Bed{Dir: dir, Progress: os.Stderr, ctx: ctx, ports: map[int]bool{}, folders: map[string]int{}}
	b.billet = sync.OnceValues(b.build)
	return b, err
}

// Close kills every process and removes the folder. It fails if the race
// detector or a panic stopped one of Billet's.
func (b *Bed) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var errs []error
	for _, p := range slices.Backward(b.processes) {
		p.Kill()
		output := p.Output()
		for _, sign := range []string{"WARNING: DATA RACE", "\npanic: ", "http: panic serving"} {
			if i := strings.Index(output, sign); i >= 0 {
				errs = append(errs, fmt.Errorf("%s: %.4000s", p.Name, output[i:]))
			}
		}
	}
	return errors.Join(append(errs, os.RemoveAll(b.Dir))...)
}

// Folder makes a new folder in the bed.
func (b *Bed) Folder(name string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.folders[name]++
	dir := filepath.Join(b.Dir, fmt.Sprintf("%s-%d", name, b.folders[name]))
	return dir, os.Mkdir(dir, 0o700)
}

// Port returns a free port. It lies below those that the kernel gives outgoing
// connections, so it stays free while its server is down.
func (b *Bed) Port() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		port := 20000 + rand.IntN(12000)
		if b.ports[port] {
			continue
		}
		if ln, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil && ln.Close() == nil {
			b.ports[port] = true
			return port
		}
	}
}

// Address returns a free loopback address.
func (b *Bed) Address() string { return fmt.Sprintf("127.0.0.1:%d", b.Port()) }

// Eventually polls until check succeeds, and otherwise returns its last error.
func Eventually(ctx context.Context, limit time.Duration, check func() error) error {
	for deadline := time.Now().Add(limit); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// cached returns a folder in the user's cache, which fill has completed.
func (b *Bed) cached(name string, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "billet", name)
	done := dir + ".complete"
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	fmt.Fprintf(b.Progress, "Fetching %s into %s\n", name, dir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Dir(dir), 0o755)); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("fetch %s: %w", name, err)
	}
	return dir, os.WriteFile(done, nil, 0o644)
}

// Output runs a program to its end.
func (b *Bed) Output(program string, args ...string) (string, error) {
	out, err := exec.CommandContext(b.ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, tail(string(out)))
	}
	return strings.TrimSpace(string(out)), nil
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
