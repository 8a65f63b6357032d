package released

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The lists of facts in a release's folder.
const (
	MigrationsList     = "migrations.txt"
	CommandsList       = "commands.txt"
	APIList            = "api.txt"
	GoClientList       = "go-client.txt"
	RoutesList         = "routes.txt"
	MetricsList        = "metrics.txt"
	ClusterRoutesList  = "cluster-routes.txt"
	ClusterMetricsList = "cluster-metrics.txt"
)

// Facts are what a program may rely on, each written "subject: property", such
// as "billet serve --keys: default scrambled".
type Facts []string

// requires starts the one kind of property that limits a program: an input that
// it must give. So a requirement may go, but a released subject may not gain one.
const requires = "requires "

func (f *Facts) add(subject, property string) { *f = append(*f, subject+": "+property) }

// Text is the content of a list's file.
func (f Facts) Text() []byte {
	return []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(f))), "\n") + "\n")
}

func (f Facts) propertiesBySubject() map[string][]string {
	properties := map[string][]string{}
	for _, fact := range lines(f.Text()) {
		subject, property, _ := strings.Cut(fact, ": ")
		properties[subject] = append(properties[subject], property)
	}
	return properties
}

// Hold fails for each fact of one of the release's lists that is not true today.
func (r Release) Hold(t *testing.T, list string, today Facts) {
	t.Helper()
	for _, change := range breakingChanges(r.facts(t, list), today) {
		t.Errorf("since %s, %s", r.Commit, change)
	}
}

func (r Release) facts(t *testing.T, list string) Facts {
	t.Helper()
	facts := lines(r.File(t, list))
	if len(facts) == 0 {
		t.Fatalf("%s of %s is empty", list, r.Commit)
	}
	return facts
}

func breakingChanges(released, today Facts) []string {
	var changes []string
	todayBySubject := today.propertiesBySubject()
	for subject, before := range released.propertiesBySubject() {
		now, exists := todayBySubject[subject]
		if !exists {
			changes = append(changes, subject+" is gone")
			continue
		}
		for _, property := range before {
			if !slices.Contains(now, property) && !strings.HasPrefix(property, requires) {
				changes = append(changes, fmt.Sprintf("%s has lost %q, and has %q", subject, property, now))
			}
		}
		for _, property := range now {
			if !slices.Contains(before, property) && strings.HasPrefix(property, requires) {
				changes = append(changes, fmt.Sprintf("%s newly %s", subject, property))
			}
		}
	}
	slices.Sort(changes)
	return changes
}

// lines splits a file, and leaves out its empty lines.
func lines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
