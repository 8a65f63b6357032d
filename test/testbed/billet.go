package testbed

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Billet is a process of the billet binary. Its fields are the URLs of its
// listeners, and are empty for those that its role lacks.
type Billet struct {
	*Process
	Public, API, Ticket, Ops string
}

// Binary builds billet, once. It has the race detector if this program does.
func (b *Bed) Binary() (string, error) { return b.buildOnce() }

func (b *Bed) build() (string, error) {
	path := filepath.Join(b.Dir, "billet")
	args := []string{"build", "-o", path}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "-race" || setting.Key == "-gcflags" {
				args = append(args, setting.Key+"="+setting.Value)
			}
		}
	}
	_, err := b.Output("go", append(args, "billet/cmd/billet")...)
	return path, err
}

// Billet prepares a role on free ports. It keeps any listener address that args name.
func (b *Bed) Billet(role string, args ...string) (*Billet, error) {
	binary, err := b.Binary()
	if err != nil {
		return nil, err
	}
	return b.BilletFrom(binary, role, args...)
}

// BilletFrom is like Billet, but runs the given binary, such as ReleasedBinary.
func (b *Bed) BilletFrom(binary, role string, args ...string) (*Billet, error) {
	dir, err := b.Folder(role)
	if err != nil {
		return nil, err
	}
	p := &Billet{}
	command := []string{binary, role}
	listen := func(flag string, url *string, roles ...string) {
		if !slices.Contains(roles, role) {
			return
		}
		scheme := "http://"
		if flag != "--ops-listen" && slices.Contains(args, "--tls-cert") {
			scheme = "https://"
		}
		if i := slices.Index(args, flag); i >= 0 {
			*url = scheme + args[i+1]
			return
		}
		address := b.Address()
		*url = scheme + address
		command = append(command, flag, address)
	}
	listen("--ops-listen", &p.Ops, role)
	listen("--redirect-listen", &p.Public, "serve", "redirector")
	listen("--api-listen", &p.API, "serve", "creator")
	listen("--ticket-listen", &p.Ticket, "ticket")
	p.Process = b.Process(dir, append(command, args...)...)
	p.Env = []string{"GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	return p, nil
}

// Start starts the process, unless it runs, and waits until it is ready.
func (p *Billet) Start() error {
	if err := p.Launch(); err != nil {
		return err
	}
	return p.Await(time.Minute, func() error {
		_, err := p.Get("/readyz")
		return err
	})
}

// Get reads a page of the ops listener.
func (p *Billet) Get(path string) (string, error) { return get(p.Ops + path) }

func get(url string) (string, error) {
	resp, err := (&http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, resp.Status, body)
	}
	return string(body), err
}

// Metric sums the series that start with prefix, which may include labels.
func (p *Billet) Metric(prefix string) (float64, error) {
	page, err := p.Get("/metrics")
	if err != nil {
		return 0, err
	}
	return sumOf(page, prefix)
}

func sumOf(page, prefix string) (float64, error) {
	sum, found := 0.0, false
	for line := range strings.SplitSeq(page, "\n") {
		if !strings.HasPrefix(line, prefix) {
			continue
		}
		value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		if err != nil {
			return 0, err
		}
		sum += value
		found = true
	}
	if !found {
		return 0, fmt.Errorf("there is no metric %s", prefix)
	}
	return sum, nil
}
