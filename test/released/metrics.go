package released

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	typeLine  = regexp.MustCompile(`^# TYPE (\S+) (\S+)`)
	labelPair = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

// ListMetrics describes the metrics of each process: their types, labels, and
// the label values and buckets that have appeared. Call it after ListRoutes,
// whose requests make the same series appear every time.
func ListMetrics(d *Deployment) (Facts, error) {
	var facts Facts
	for role, process := range d.byRole() {
		page, err := process.Get("/metrics")
		if err != nil {
			return nil, err
		}
		var metric string // the one whose samples follow
		for _, line := range lines([]byte(page)) {
			if match := typeLine.FindStringSubmatch(line); match != nil {
				metric = match[1]
				if isPromised(metric) {
					facts.add(role+" "+metric, "type "+match[2])
				}
			} else if isPromised(metric) && strings.HasPrefix(line, metric) {
				facts.addLabels(role+" "+metric, line)
			}
		}
	}
	return facts, nil
}

// isPromised leaves the metrics of Go and of the process to their library, apart
// from one of each, which shows that they are still served.
func isPromised(metric string) bool {
	return strings.HasPrefix(metric, "billet_") || metric == "go_goroutines" || metric == "process_cpu_seconds_total"
}

// addLabels lists a sample's label names together, because one more would split
// the series that a query expects.
func (f *Facts) addLabels(subject, sample string) {
	var names []string
	for _, pair := range labelPair.FindAllStringSubmatch(sample, -1) {
		name, value := pair[1], pair[2]
		if name == "le" {
			f.add(subject, "bucket "+value)
			continue
		}
		names = append(names, name)
		if name != "version" && name != "commit" {
			f.add(subject, fmt.Sprintf("has %s=%s", name, value))
		}
	}
	slices.Sort(names)
	f.add(subject, fmt.Sprintf("labels {%s}", strings.Join(names, ",")))
}
