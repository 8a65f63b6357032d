package released

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestOnlyAChangeThatBreaksAProgramIsReported(t *testing.T) {
	released := Facts{"run: is a command", "run: requires --in", "run --in: default a"}
	for name, test := range map[string]struct {
		today Facts
		want  []string
	}{
		"no change":                     {released, nil},
		"a new flag":                    {append(Facts{"run --out: has no default"}, released...), nil},
		"a new command's required flag": {append(Facts{"stop: requires --now"}, released...), nil},
		"a requirement dropped":         {Facts{"run: is a command", "run --in: default a"}, nil},
		"a requirement added":           {append(Facts{"run: requires --out"}, released...), []string{"run newly requires --out"}},
		"a flag removed":                {Facts{"run: is a command"}, []string{"run --in is gone"}},
		"a default changed":             {Facts{"run: is a command", "run --in: default b"}, []string{`run --in has lost "default a", and has ["default b"]`}},
	} {
		if got := breakingChanges(released, test.today); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnAnswerMayOnlyGainFields(t *testing.T) {
	decode := func(text string) (value any) {
		must(t, json.Unmarshal([]byte(text), &value))
		return value
	}
	released := decode(`{"links": [{"key": "a", "expires_at": null}]}`)
	for today, want := range map[string][]string{
		`{"links": [{"key": "a", "expires_at": null, "new": 1}], "total": 1}`: nil,
		`{"links": [{"key": "b", "expires_at": null}]}`:                       {`.links[0].key was "a", and is now "b"`},
		`{"links": [{"key": "a"}]}`:                                           {".links[0].expires_at is missing"},
		`{"links": []}`:                                                       {".links had 1 items, and is now []"},
	} {
		if got := differences("", released, decode(today), nil); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", today, got, want)
		}
	}
}
