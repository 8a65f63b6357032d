package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

//go:embed wrk.lua
var wrkScript []byte

const connections = 64

// load is a list of browsers' requests, for wrk to replay.
type load struct {
	*bench
	script, requests string
}

func (b *bench) newLoad(links []link.Link, pick func() int, keepAlive bool) (load, error) {
	const requests = 300_000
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
	l := load{b, filepath.Join(dir, "wrk.lua"), filepath.Join(dir, "requests")}
	return l, errors.Join(os.WriteFile(l.script, wrkScript, 0o600), os.WriteFile(l.requests, text.Bytes(), 0o600))
}

// run returns how many requests were answered. Any answer but the one that the script expects is an error.
func (l load) run(server string, d time.Duration) (answered int, err error) {
	out, err := l.Output("taskset", "--cpu-list", loadCore, "wrk", "--threads", "1", "--connections", strconv.Itoa(connections),
		"--duration", fmt.Sprintf("%.0fs", d.Seconds()), "--timeout", "10s", "--script", l.script, server, "--", l.requests, targetPrefix)
	if err != nil {
		return 0, err
	}
	var failed int
	_, result, _ := strings.Cut(out, "RESULT ")
	if _, err := fmt.Sscan(result, &answered, &failed); err != nil || failed > 0 || answered == 0 {
		return 0, fmt.Errorf("%d requests to %s got a wrong answer or none:\n%s", failed, server, out)
	}
	return answered, nil
}

func (l load) forProfile(server string) error {
	_, err := l.run(server, profileTime)
	return err
}

// cpuPerRequest is in microseconds, user and system together.
func (l load) cpuPerRequest(c contender, d time.Duration) (float64, error) {
	before, err := c.CPU()
	if err != nil {
		return 0, err
	}
	answered, err := l.run(c.url, d)
	if err != nil {
		return 0, err
	}
	after, err := c.CPU()
	return float64((after - before).Microseconds()) / float64(answered), err
}
