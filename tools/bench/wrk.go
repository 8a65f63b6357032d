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

const connections = 64

// load is a list of browsers' requests, for wrk to replay.
type load struct {
	*bench
	script, requests string
	pinned           bool
}

// newLoad is for a measure of CPU, in which wrk keeps off the server's core.
func (b *bench) newLoad(links []link.Link, pick func() int, keepAlive bool) (load, error) {
	l, err := b.writeLoad(300_000, links, pick, keepAlive)
	l.pinned = true
	return l, err
}

func (b *bench) writeLoad(requests int, links []link.Link, pick func() int, keepAlive bool) (load, error) {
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
		fmt.Fprintf(&text, "GET /%s HTTP/1.1\r\nHost: sho.rt\r\nUser-Agent: %s\r\nReferer: %s\r\n", links[pick()].Key,
			fmt.Sprintf(agents[random.IntN(len(agents))], 120+random.IntN(25)), referrers[random.IntN(len(referrers))])
		text.WriteString("Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-US,en;q=0.9\r\nAccept-Encoding: gzip, deflate, br\r\n")
		if !keepAlive {
			text.WriteString("Connection: close\r\n")
		}
		text.WriteString("\r\n")
	}
	dir, err := b.Folder("wrk")
	if err != nil {
		return load{}, err
	}
	l := load{bench: b, script: filepath.Join(dir, "wrk.lua"), requests: filepath.Join(dir, "requests")}
	return l, errors.Join(os.WriteFile(l.script, wrkScript, 0o600), os.WriteFile(l.requests, text.Bytes(), 0o600))
}

// wrk is a running wrk, which is frozen between its turns.
type wrk struct {
	*testbed.Process
	server string
}

// start returns once wrk has read its requests.
func (l load) start(server string) (wrk, error) {
	dir, err := l.Folder("wrk")
	if err != nil {
		return wrk{}, err
	}
	w := wrk{l.Process(dir, "wrk", "--threads", "1", "--connections", strconv.Itoa(connections),
		"--duration", "1h", "--timeout", "1m", "--script", l.script, server, "--", l.requests, targetPrefix), server}
	if l.pinned {
		w.Pin(loadCore)
	}
	if err := w.Launch(); err != nil {
		return wrk{}, err
	}
	defer w.Freeze()
	return w, w.Await(time.Minute, func() error { return w.Said("READY") })
}

func (w wrk) turn(ctx context.Context, d time.Duration) error {
	w.Thaw()
	defer w.Freeze()
	return backoff.Sleep(ctx, d)
}

// answers is how many came in some time. wrk's time includes that for which it was frozen.
type answers struct {
	count int
	took  time.Duration
}

func (a answers) perSecond() float64 { return float64(a.count) / a.took.Seconds() }

// finish fails if any answer was not the one that the script expects.
func (w wrk) finish() (got answers, err error) {
	w.Thaw()
	// wrk stops only when the signal reaches its main thread.
	for tries := 0; w.Running() && tries < 500; tries++ {
		w.Signal(syscall.SIGINT)
		time.Sleep(20 * time.Millisecond)
	}
	if err := w.Wait(time.Second); err != nil {
		return got, err
	}
	var failed int
	_, result, _ := strings.Cut(w.Output(), "RESULT ")
	if _, err := fmt.Sscan(result, &got.count, &failed, &got.took); err != nil || failed > 0 || got.count == 0 {
		return got, fmt.Errorf("%d requests to %s got a wrong answer or none:\n%s", failed, w.server, w.Output())
	}
	return got, nil
}

// run is one turn of a wrk of its own.
func (l load) run(server string, d time.Duration) (answers, error) {
	w, err := l.start(server)
	if err == nil {
		err = w.turn(l.ctx, d)
	}
	if err != nil {
		return answers{}, err
	}
	return w.finish()
}

func (l load) forProfile(server string) error {
	_, err := l.run(server, profileTime)
	return err
}
