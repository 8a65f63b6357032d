package rows

import (
	"slices"
	"strings"
	"testing"
)

func TestEachHeadingThatPeopleAreToldOfMeansItsOwnColumn(t *testing.T) {
	meaning := func(heading string) int {
		name := NormalizeName(heading)
		if slices.Contains(strings.Fields(vagueTargetNames), name) {
			return int(fieldTarget)
		}
		return slices.IndexFunc(fieldNames[:], func(f struct{ label, names string }) bool { return slices.Contains(strings.Fields(f.names), name) })
	}
	for _, column := range KnownColumns() {
		for _, heading := range column.Headings {
			if meaning(heading) < 0 || meaning(heading) != meaning(column.Headings[0]) {
				t.Errorf("%q is not read as %q", heading, column.Holds)
			}
		}
	}
}
