package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

// AnswersFile holds the Answers of the stored data beside it.
const AnswersFile = "answers.json"

// Answers is what a release said about the data that it had stored.
type Answers struct {
	RecordedAt time.Time  `json:"recorded_at"`
	AdminToken string     `json:"admin_token"`
	Exchanges  []Exchange `json:"exchanges"`
}

// Exchange is a request that changes nothing, and the release's answer to it.
type Exchange struct {
	Topic   string  `json:"topic"`
	Request Request `json:"request"`
	// NotExported marks an answer that rests on data which an export leaves out.
	NotExported bool `json:"not_exported,omitempty"`

	Status   int    `json:"status"`
	Location string `json:"location,omitempty"`
	// JSON is the body, without the fields that depend on the day of asking.
	JSON map[string]any `json:"json,omitempty"`
}

// Answers reads the answers in SQLiteFolder or ClusterFolder, as the restored data must give them.
func (r Release) Answers(t *testing.T, folder string) Answers {
	t.Helper()
	var answers Answers
	must(t, json.Unmarshal(r.File(t, folder, AnswersFile), &answers))
	if len(answers.Exchanges) == 0 {
		t.Fatalf("%s of %s has no exchanges", AnswersFile, r.Commit)
	}
	answers.moveEventCursors(t)
	return answers
}

// replay sends each request again, in a subtest for each topic, and compares the
// answers but for the ignored fields.
func replay(t *testing.T, d *Deployment, exchanges []Exchange, ignored ...string) {
	byTopic := map[string][]Exchange{}
	for _, exchange := range exchanges {
		byTopic[exchange.Topic] = append(byTopic[exchange.Topic], exchange)
	}
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		t.Run(topic, func(t *testing.T) {
			for _, exchange := range byTopic[topic] {
				exchange.check(t, d, ignored)
			}
		})
	}
}

func (e Exchange) check(t *testing.T, d *Deployment, ignored []string) {
	response, err := d.Send(t.Context(), e.Request)
	must(t, err)
	location := response.Header.Get("Location")
	if response.Status != e.Status || e.Location != "" && location != e.Location {
		t.Errorf("%s: got %d %q, and the release answered %d %q\n%.300s", e.Request, response.Status, location, e.Status, e.Location, response.Body)
		return
	}
	if e.JSON == nil {
		return
	}
	var today any
	must(t, json.Unmarshal(response.Body, &today))
	for _, difference := range differences("", e.JSON, today, ignored) {
		t.Errorf("%s: %s", e.Request, difference)
	}
}

// differences compares decoded JSON. Today's objects may have more fields than the released ones.
func differences(path string, released, today any, ignored []string) []string {
	var found []string
	switch released := released.(type) {
	case map[string]any:
		object, _ := today.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(released)) {
			if slices.Contains(ignored, name) {
				continue
			}
			if value, present := object[name]; present {
				found = append(found, differences(path+"."+name, released[name], value, ignored)...)
			} else {
				found = append(found, fmt.Sprintf("%s.%s is missing", path, name))
			}
		}
	case []any:
		list, isList := today.([]any)
		if !isList || len(list) != len(released) {
			return []string{fmt.Sprintf("%s had %d items, and is now %.300s", path, len(released), fmt.Sprint(today))}
		}
		for i := range released {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), released[i], list[i], ignored)...)
		}
	default:
		if released != today {
			found = append(found, fmt.Sprintf("%s was %#v, and is now %#v", path, released, today))
		}
	}
	return found
}
