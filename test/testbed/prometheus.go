package testbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Prometheus runs the files of deploy/prometheus.
type Prometheus struct {
	*Process
	URL string
}

// Prometheus starts one that watches a balanced cluster, and scrapes it at that interval.
// The waits and ranges of its rules are speed times shorter than those shipped.
func (b *Bed) Prometheus(s *System, interval time.Duration, speed int) (*Prometheus, error) {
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
	rewrite := func(name string, change func(string) string) error {
		text, err := os.ReadFile(filepath.Join(dir, name))
		return errors.Join(err, write(name, change(string(text))))
	}
	if err := errors.Join(
		rewrite("prometheus.yml", strings.NewReplacer("_interval: 15s", "_interval: "+interval.String()).Replace),
		rewrite("recording.yml", func(rules string) string { return shorten(rules, speed) }),
		rewrite("alerts.yml", func(rules string) string { return shorten(rules, speed) }),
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

var ruleDuration = regexp.MustCompile(`(for: |\[)(\d+[mh])`)

// shorten divides the waits and ranges of rules by speed. None gets shorter than a few scrapes, which a rate needs.
func shorten(rules string, speed int) string {
	const shortest = 3 * time.Second
	return ruleDuration.ReplaceAllStringFunc(rules, func(match string) string {
		parts := ruleDuration.FindStringSubmatch(match)
		d, _ := time.ParseDuration(parts[2]) // the pattern admits nothing else
		return fmt.Sprintf("%s%dms", parts[1], max(shortest, d/time.Duration(speed)).Milliseconds())
	})
}

// Series is one result of a query. Its value is as Prometheus writes it.
type Series struct {
	Labels map[string]string
	Value  string
}

// Query evaluates an expression now.
func (p *Prometheus) Query(expression string) (found []Series, err error) {
	page, err := get(p.URL + "/api/v1/query?query=" + url.QueryEscape(expression))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]json.RawMessage // the time, and the value in quotes
			}
		}
	}
	err = json.Unmarshal([]byte(page), &answer)
	for _, series := range answer.Data.Result {
		found = append(found, Series{Labels: series.Metric, Value: strings.Trim(string(series.Value[1]), `"`)})
	}
	return found, err
}
