package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/test/testbed"
)

//go:embed wrk.lua
var wrkScript []byte

// connectionMode says whether visitors reuse their connections.
type connectionMode string

const (
	keptAlive     connectionMode = "kept-alive"
	newConnection connectionMode = "new-connection"
)

// load is the requests that wrk sends.
type load struct {
	bench    *bench
	script   string // a Lua file
	argument string // for the script
	pinned   bool   // wrk stays on loadCore
}

// newPinnedLoad is for a comparison of CPU, in which wrk keeps off the server's core.
func (b *bench) newPinnedLoad(links []link.Link, pick func() int, mode connectionMode) (load, error) {
	l, err := b.newLoad(3*len(links), links, pick, mode)
	l.pinned = true
	return l, err
}

// newLoad writes a file of browsers' requests for wrk to replay. Each asks for the link at the index that pick returns.
func (b *bench) newLoad(requests int, links []link.Link, pick func() int, mode connectionMode) (load, error) {
	agents := []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
		"Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Mobile Safari/537.36",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E%d Safari/604.1",
		"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/%d.0",
	}
	referrers := []string{"https://t.co/", "https://www.google.com/", "https://l.facebook.com/", "https://www.linkedin.com/feed/", "https://news.ycombinator.com/"}
	random := rand.New(rand.NewPCG(6, 3))
	var text bytes.Buffer
	for range requests {
		agent := fmt.Sprintf(agents[random.IntN(len(agents))], 120+random.IntN(25)) // in 25 versions
		referrer := referrers[random.IntN(len(referrers))]
		fmt.Fprintf(&text, "GET /%s HTTP/1.1\r\nHost: sho.rt\r\nUser-Agent: %s\r\nReferer: %s\r\n", links[pick()].Key, agent, referrer)
		text.WriteString("Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-US,en;q=0.9\r\nAccept-Encoding: gzip, deflate, br\r\n")
		if mode == newConnection {
			text.WriteString("Connection: close\r\n")
		}
		text.WriteString("\r\n")
	}
	dir, err := b.Folder("wrk")
	if err != nil {
		return load{}, err
	}
	l := load{bench: b, script: filepath.Join(dir, "wrk.lua"), argument: filepath.Join(dir, "requests")}
	return l, errors.Join(os.WriteFile(l.script, wrkScript, 0o600), os.WriteFile(l.argument, text.Bytes(), 0o600))
}

// wrk is a running wrk, which is frozen between its turns.
type wrk struct {
	*testbed.Process
	server string
}

// start returns a frozen wrk that has read its requests.
func (l load) start(server string) (wrk, error) {
	dir, err := l.bench.Folder("wrk")
	if err != nil {
		return wrk{}, err
	}
	process := l.bench.Process(dir, "wrk", "--threads", "1", "--connections", strconv.Itoa(connections),
		"--duration", "1h", "--timeout", "1m", "--script", l.script, server, "--", l.argument, targetPrefix)
	w := wrk{process, server}
	if l.pinned {
		w.Pin(loadCore)
	}
	if err := w.Launch(); err != nil {
		return wrk{}, err
	}
	defer w.Freeze()
	return w, w.Await(time.Minute, func() error { return w.Said("READY") })
}

func (w wrk) runFor(ctx context.Context, d time.Duration) error {
	w.Thaw()
	defer w.Freeze()
	return backoff.Sleep(ctx, d)
}

// finish stops wrk and returns its answers. The elapsed time includes that for which
// it was frozen. It fails if any answer was not the one that the script expects.
func (w wrk) finish(ctx context.Context) (throughput, error) {
	w.Thaw()
	// wrk stops only when the signal reaches its main thread, which may take several tries.
	err := testbed.Eventually(ctx, 10*time.Second, func() error {
		if !w.Running() {
			return nil
		}
		w.Signal(syscall.SIGINT)
		return errors.New("wrk does not stop")
	})
	if err := errors.Join(err, w.Wait(time.Second)); err != nil {
		return throughput{}, err
	}
	var answers throughput
	var failed int
	_, summary, _ := strings.Cut(w.Output(), "RESULT ")
	_, err = fmt.Sscan(summary, &answers.count, &failed, &answers.elapsed)
	if err != nil || failed > 0 || answers.count == 0 {
		return throughput{}, fmt.Errorf("%d requests to %s got a wrong answer or none:\n%s", failed, w.server, w.Output())
	}
	return answers, nil
}

// on is the workload that sends the requests to a server, with a new wrk for each turn.
func (l load) on(server string) workload {
	return func(d time.Duration) (throughput, error) {
		w, err := l.start(server)
		if err != nil {
			return throughput{}, err
		}
		if err := w.runFor(l.bench.ctx, d); err != nil {
			return throughput{}, err
		}
		return w.finish(l.bench.ctx)
	}
}
