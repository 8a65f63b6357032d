package clicks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"billet/internal/link"
)

// destination is a target that a rule or a split chose. A hash stands for its URL, which may
// be long. So after an edit, the clicks of the earlier URL are not taken for the new one's.
type destination struct {
	place   link.Place
	urlHash uint32 // 0 in a total, which has many links' URLs
}

func hashOfURL(url string) uint32 { return uint32(xxhash.Sum64String(url)) }

// String is the name in a Tally, such as "split[1] 5f3a9c01". It is stored.
func (d destination) String() string { return fmt.Sprintf("%s %08x", d.place, d.urlHash) }

func parseDestination(name string) (d destination, ok bool) {
	placeName, hexHash, _ := strings.Cut(name, " ")
	place, ok := link.ParsePlace(placeName)
	hash, err := strconv.ParseUint(hexHash, 16, 32)
	return destination{place, uint32(hash)}, ok && err == nil
}

// IsDestination reports whether a name is one that Tally.Destinations can have.
func IsDestination(name string) bool {
	_, ok := parseDestination(name)
	return ok || name == Other
}

// foldDestinations names what it leaves out as Other, since those clicks did not go to the link's own URL.
func foldDestinations(all clicksByName) []Share {
	if len(all) <= MaxDestinations {
		return all.top(MaxDestinations)
	}
	var folded clicksByName
	for i, share := range all.top(len(all)) {
		if i >= MaxDestinations-1 {
			share.Name = Other
		}
		folded.add(share)
	}
	return folded.top(MaxDestinations)
}

// Destination is the clicks that went to one of a link's targets.
type Destination struct {
	Name   string // a Place's String, or Other
	Place  link.Place
	URL    string // empty for many links, and for a target that the link no longer has
	Clicks int64
}

// listDestinations accounts for all of the clicks, largest first. The targets are those
// of the one link that was asked about. Without any, equal places are added together.
func listDestinations(stored clicksByName, clicks int64, targets []string) []Destination {
	byPlaceAndURL := map[Destination]int64{}
	for name, count := range stored {
		key := Destination{Name: Other}
		if d, ok := parseDestination(name); ok {
			key = Destination{Name: d.place.String(), Place: d.place}
			if i := slices.IndexFunc(targets, func(url string) bool { return hashOfURL(url) == d.urlHash }); i >= 0 {
				key.URL = targets[i]
			}
		}
		byPlaceAndURL[key] += count
		clicks -= count
	}
	if clicks > 0 {
		own := Destination{Name: link.Place{}.String()}
		if len(targets) > 0 {
			own.URL = targets[0]
		}
		byPlaceAndURL[own] += clicks
	}
	var list []Destination
	for d, count := range byPlaceAndURL {
		d.Clicks = count
		list = append(list, d)
	}
	slices.SortFunc(list, func(a, b Destination) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(a.Name, b.Name), cmp.Compare(b.URL, a.URL))
	})
	return list
}
