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

// Bed owns a set of child processes, with a temporary folder and ports for them.
// Its methods prepare or start servers, and Close cleans all of them up.
type Bed struct {
	Dir string
	// Progress gets a line before each slow step.
	Progress io.Writer

	ctx         context.Context
	buildOnce   func() (string, error)
	givesGroups bool // see Network

	mu           sync.Mutex
	processes    []*Process
	reservations []net.PacketConn // see Port
	folderCounts map[string]int
}

// New makes an empty Bed. When ctx ends, whatever is waiting for a server gives up.
func New(ctx context.Context) (*Bed, error) {
	dir, err := os.MkdirTemp("", "billet-")
	if err != nil {
		return nil, err
	}
	b := &Bed{Dir: dir, Progress: os.Stderr, ctx: ctx, folderCounts: map[string]int{}}
	b.buildOnce = sync.OnceValues(b.build)
	return b, nil
}

// Close kills every process and removes the folder. It fails if the race
// detector or a panic shows in the output of any process.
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
	for _, reservation := range b.reservations {
		errs = append(errs, reservation.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(b.Dir))...)
}

// Folder makes a new folder in the bed, such as creator-2.
func (b *Bed) Folder(name string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.folderCounts[name]++
	dir := filepath.Join(b.Dir, fmt.Sprintf("%s-%d", name, b.folderCounts[name]))
	return dir, os.Mkdir(dir, 0o700)
}

// Port returns a free port. It lies below those that the kernel gives outgoing
// connections, so it stays free while its server is down.
func (b *Bed) Port() int {
	for {
		port := 20000 + rand.IntN(12000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		// Every bed holds the UDP twin of each of its TCP ports. That keeps the tests
		// of another package from choosing a port whose server is not listening yet.
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		b.mu.Lock()
		b.reservations = append(b.reservations, reservation)
		b.mu.Unlock()
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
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

// Output runs a program to its end, and returns what it printed.
func (b *Bed) Output(program string, args ...string) (string, error) {
	out, err := exec.CommandContext(b.ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, tail(string(out)))
	}
	return strings.TrimSpace(string(out)), nil
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
