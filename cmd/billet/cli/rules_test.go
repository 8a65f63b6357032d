package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/client"
)

func TestNamesInARuleAreReadAsTheyArePrinted(t *testing.T) {
	want := client.Rule{
		If: client.Condition{Countries: []string{"DE", "AT"}}, Name: "App",
		Split: []client.Variant{{URL: "a.test/?name=x", Weight: 70, Name: `Big, "blue" 1=2`}, {URL: "b.test", Weight: 30}},
	}
	for _, text := range []string{`country=DE, AT name=App 70=a.test/?name=x name="Big, \"blue\" 1=2" 30=b.test`, formatRule(want)} {
		if got, err := parseRule(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{`system=ios name="Blue a.test`, `system=ios name=a name=b a.test`} {
		if got, err := parseRule(text); err == nil {
			t.Errorf("%s was read as %+v", text, got)
		}
	}
}

func TestTheDestinationsOfManyLinksArePrintedByLabel(t *testing.T) {
	var out strings.Builder
	printDestinations(&out, readDestinations([]client.DestinationShare{
		{Name: "split[0]", URL: "https://a.test/", Clicks: 3}, {Name: "Blue", Clicks: 2}, {Name: "split[1]", URL: "https://a.test/", Clicks: 1},
	}), false)
	if got := strings.Join(strings.Fields(out.String()), " "); got != "Destinations https://a.test/ 4 split[0]; split[1] Blue 2" {
		t.Errorf("got %s", got)
	}
}
