package testbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Prometheus runs the files of deploy/prometheus.
type Prometheus struct {
	*Process
	URL string
}

// Prometheus starts one that watches a balanced cluster, and scrapes it at that interval.
func (b *Bed) Prometheus(s *System, interval time.Duration) (*Prometheus, error) {
	prometheus, err := Find("prometheus")
	if err != nil {
		return nil, err
	}
	dir, err := b.copyDeployFolder("prometheus")
	if err != nil {
		return nil, err
	}
	var targets strings.Builder
	for role, processes := range map[string][]*Billet{"ticket": s.Tickets, "creator": s.Creators, "redirector": s.Redirectors} {
		for _, p := range processes {
			fmt.Fprintf(&targets, "- {labels: {role: %s}, targets: [%q]}\n", role, hostOf(p.Ops))
		}
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	config, err := os.ReadFile(filepath.Join(dir, "prometheus.yml"))
	if err := errors.Join(err,
		write("prometheus.yml", strings.ReplaceAll(string(config), "_interval: 15s", "_interval: "+interval.String())),
		write("targets/billet.yml", targets.String()),
		write("targets/haproxy.yml", fmt.Sprintf("- targets: [%q]\n", hostOf(s.Balancer.Metrics))),
	); err != nil {
		return nil, err
	}
	address := b.Address()
	p := &Prometheus{URL: "http://" + address}
	p.Process = b.Process(dir, prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	if err := p.Launch(); err != nil {
		return nil, err
	}
	return p, p.Await(time.Minute, func() error {
		_, err := get(p.URL + "/-/ready")
		return err
	})
}

// Query evaluates an expression now, and returns each series' value as Prometheus writes it.
func (p *Prometheus) Query(expression string) (values []string, err error) {
	page, err := get(p.URL + "/api/v1/query?query=" + url.QueryEscape(expression))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.RawMessage } // the time, and the value in quotes
		}
	}
	err = json.Unmarshal([]byte(page), &answer)
	for _, series := range answer.Data.Result {
		values = append(values, strings.Trim(string(series.Value[1]), `"`))
	}
	return values, err
}
