package link_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/internal/link"
	"billet/internal/link/linktest"
)

func TestEverySettingPassesItsCheckAndCountsForEquality(t *testing.T) {
	for _, s := range linktest.Each(t) {
		checked, err := s.Settings.Checked()
		if err != nil || !reflect.DeepEqual(checked, s.Settings) {
			t.Errorf("the example of %s was checked as %+v, %v", s.Name, checked, err)
		}
		if s.Settings.Equal(linktest.Plain()) || !s.Settings.Equal(checked) {
			t.Errorf("Equal does not compare %s", s.Name)
		}
	}
}

func TestWithTakesOnlyTheNamedSettings(t *testing.T) {
	for _, s := range linktest.Each(t) {
		if diff := cmp.Diff(s.Settings, linktest.Plain().With(linktest.Full(t), []string{s.Name})); diff != "" {
			t.Errorf("%s (-want +got)\n%s", s.Name, diff)
		}
	}
}

func TestAnOptionThatIsNotSetIsNotStored(t *testing.T) {
	for field := range reflect.TypeFor[link.Options]().Fields() {
		if !strings.Contains(field.Tag.Get("json"), ",omit") {
			t.Errorf("Options.%s needs omitzero or omitempty, or older processes would refuse links that do not use it", field.Name)
		}
	}
	if _, text, err := (link.Link{Settings: linktest.Plain()}).ToRow(); text != "" || err != nil {
		t.Errorf("a plain link stores the options %q, %v", text, err)
	}
}

func TestOptionsThatCannotBeReadWholeMarkTheLink(t *testing.T) {
	const own, other = `"link":"01000000000000000000000000000000"`, `"link":"02000000000000000000000000000000"`
	for name, c := range map[string]struct {
		column  string
		unknown bool
	}{
		"none":                             {"", false},
		"only known names":                 {`{"version":1,` + own + `,"options":{}}`, false},
		"an unknown name":                  {`{"version":1,` + own + `,"options":{"from_the_future":1}}`, true},
		"a later version":                  {`{"version":2,` + own + `,"options":{}}`, true},
		"not JSON":                         {`{"version":1`, true},
		"tied to no link":                  {`{"version":1,"options":{}}`, true},
		"those of the key's previous link": {`{"version":2,` + other + `,"options":{"from_the_future":1}}`, false},
	} {
		l := link.FromRow(link.Link{ID: link.ID{1}}, c.column)
		if l.UnknownOptions != c.unknown {
			t.Errorf("%s: UnknownOptions is %t", name, l.UnknownOptions)
		}
		if _, _, err := l.ToRow(); (err != nil) != c.unknown {
			t.Errorf("%s: writing the link back gave %v", name, err)
		}
	}
}

// The first release reads no options. It refuses a row that is deleted, and keeps its owner off one that an admin disabled.
func TestTheRowOfAGuardedLinkLooksDeletedToTheFirstRelease(t *testing.T) {
	for _, options := range []link.Options{{MaxVisits: 1}, {PasswordHash: "hash"}} {
		for _, l := range []link.Link{{}, {Disabled: link.DisabledByOwner}, {Deleted: true}} {
			l.ID, l.URL, l.Options = link.ID{1}, "https://example.com/", options
			row, column, err := l.ToRow()
			if err != nil || !row.Deleted || !l.Deleted && row.Disabled != link.DisabledByAdmin {
				t.Errorf("%+v is stored as %+v, %v", l, row, err)
			}
			row.Options = link.Options{}
			if diff := cmp.Diff(l, link.FromRow(row, column)); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
			row.URL = "" // as that release's purge leaves it
			if !link.FromRow(row, column).Deleted {
				t.Errorf("%+v is back after a purge", l)
			}
		}
	}
}
