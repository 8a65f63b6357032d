package link

import (
	"errors"
	"strings"
	"testing"
)

func TestAnUnsetNameIsNoPartOfTheStoredOptions(t *testing.T) {
	const released = `{"rules":[{"if":{"systems":["ios"]},"url":"a"}],"split":[{"url":"b","weight":1},{"url":"c","weight":2}]}`
	checked, err := checkOptions(Options{
		Rules: []Rule{{If: Condition{Systems: []string{"ios"}}, URL: "a", Name: " "}}, Split: []Variant{{URL: "b", Weight: 1}, {URL: "c", Weight: 2}},
	})
	if got := EncodeOptions(checked); got != released || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABadNameIsRefusedAtItsPlace(t *testing.T) {
	for _, name := range []string{"url", "other", "rules[0].split[1]", "two\nlines", strings.Repeat("é", MaxDestinationName+1)} {
		_, err := checkSplit("split", []Variant{{URL: "a", Weight: 1}, {URL: "b", Weight: 1, Name: name}})
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Field != "split[1].name" {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestATypedStarStandsForAnyValue(t *testing.T) {
	const typed = "beta=&star=%2A&ref=*"
	query, names, err := ParseQueryCondition("query", typed)
	if query["star"] != "*" || len(query) != 2 || len(names) != 1 || FormatQueryCondition(query, names) != typed || err != nil {
		t.Errorf("got %v and %v, %v", query, names, err)
	}
}
