package testbed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"billet/deploy"
)

// HAProxy runs deploy/haproxy/haproxy.cfg. Public, API and Metrics are URLs.
type HAProxy struct {
	*Process
	Public, API, Metrics string
	servers              int
}

// HAProxy prepares a load balancer. Balance gives it servers, and Start starts it.
func (b *Bed) HAProxy() (*HAProxy, error) {
	haproxy, err := Find("haproxy")
	if err != nil {
		return nil, err
	}
	dir, err := b.copyDeployFolder("haproxy")
	if err != nil {
		return nil, err
	}
	public, api, metrics := b.Address(), b.Address(), b.Address()
	h := &HAProxy{Process: b.Process(dir, haproxy, "-db", "-f", "haproxy.cfg"), Public: "http://" + public, API: "http://" + api, Metrics: "http://" + metrics}
	h.Env = []string{"PUBLIC_BIND=" + public, "API_BIND=" + api, "METRICS_BIND=" + metrics}
	return h, nil
}

// copyDeployFolder copies a folder of deploy into the bed.
func (b *Bed) copyDeployFolder(name string) (string, error) {
	dir, err := b.Folder(name)
	if err != nil {
		return "", err
	}
	files, err := fs.Sub(deploy.Files, name)
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, files)
}

// Balance gives HAProxy a cluster's two redirectors and two creators as its servers.
func (h *HAProxy) Balance(s *System) {
	for i, r := range s.Redirectors {
		h.Env = append(h.Env, fmt.Sprintf("REDIRECTOR_%d=%s", i+1, hostOf(r.Public)))
	}
	for i, c := range s.Creators {
		_, port, _ := strings.Cut(hostOf(c.Ops), ":")
		h.Env = append(h.Env, fmt.Sprintf("CREATOR_%d=%s", i+1, hostOf(c.API)), fmt.Sprintf("CREATOR_%d_OPS_PORT=%s", i+1, port))
	}
	h.servers = len(s.Redirectors) + len(s.Creators)
}

func hostOf(url string) string { return strings.TrimPrefix(url, "http://") }

// Start starts the balancer, unless it runs, and waits until it uses every server.
func (h *HAProxy) Start() error {
	if err := h.Launch(); err != nil {
		return err
	}
	return h.Await(time.Minute, func() error {
		up, err := h.Metric("haproxy_backend_active_servers")
		if int(up) != h.servers {
			return errors.Join(err, fmt.Errorf("it uses %v of %d servers", up, h.servers))
		}
		return nil
	})
}

// Metric sums the series that start with prefix, which may include labels.
func (h *HAProxy) Metric(prefix string) (float64, error) {
	page, err := get(h.Metrics + "/metrics")
	if err != nil {
		return 0, err
	}
	return sumOf(page, prefix)
}
