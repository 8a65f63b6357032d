package clicks

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"billet/internal/link"
)

// This file has the names in Tally.Destinations. They are stored, in these forms:
//
//	split[1] 5f3a9c01 https://example.com/b Blue   a link's: the place, the whole URL's hash, the bare URL, and any name
//	split[1] 5f3a9c01                              a link's, in stored format 2
//	split[1] #77c01a2e                             a total's: the place and the label's hash
//	split[1] 00000000                              only the place is known
//
// A destination's label is its name, or else its bare URL. A total has only the label's hash, because a purge does not touch it.

const (
	maxBareURLBytes = 200
	noHash          = "00000000"
	// MaxDestinationBytes bounds a name in Tally.Destinations.
	MaxDestinationBytes = len("rules[49].split[9] 00000000  ") + maxBareURLBytes + utf8.UTFMax*link.MaxDestinationName
)

// storedDestination is a name in Tally.Destinations, taken apart. What its form lacks is zero.
type storedDestination struct {
	place              link.Place
	urlHash, labelHash uint32
	bareURL, name      string
}

func hashOf(text string) uint32 { return uint32(xxhash.Sum64String(text)) }

// bareURL leaves out the query and the fragment, which often differ for each link or person.
func bareURL(url string) string {
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	url = strings.ReplaceAll(url, " ", "%20")
	return strings.ToValidUTF8(url[:min(len(url), maxBareURLBytes)], "")
}

// LabelHash stands for a destination's label in a total. The name may be empty.
func LabelHash(url, name string) uint32 {
	if name != "" {
		return hashOf(" " + name) // no URL starts with a space
	}
	return hashOf(bareURL(url))
}

// LinkDestination is the name in a link's Tally for the clicks that went to a URL. The name may be empty.
func LinkDestination(place link.Place, url, name string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %08x %s %s", place, hashOf(url), bareURL(url), name), " ")
}

// TotalDestination is the name in a total's Tally for the clicks with a LabelHash, or with 0 for an unknown label.
func TotalDestination(place link.Place, labelHash uint32) string {
	if labelHash == 0 {
		return place.String() + " " + noHash
	}
	return fmt.Sprintf("%s #%08x", place, labelHash)
}

func parseDestination(stored string) (d storedDestination, ok bool) {
	placeName, rest, _ := strings.Cut(stored, " ")
	hexHash, rest, _ := strings.Cut(rest, " ")
	d.bareURL, d.name, _ = strings.Cut(rest, " ")
	d.place, ok = link.ParsePlace(placeName)
	hexHash, isOfLabel := strings.CutPrefix(hexHash, "#")
	hash, err := strconv.ParseUint(hexHash, 16, 32)
	if isOfLabel {
		d.labelHash = uint32(hash)
	} else {
		d.urlHash = uint32(hash)
	}
	return d, ok && err == nil && len(hexHash) == len(noHash)
}

// IsDestination reports whether a name is one that a link's Tally.Destinations can have.
func IsDestination(stored string) bool {
	d, ok := parseDestination(stored)
	name, err := link.CheckDestinationName("name", d.name)
	return stored == Other || ok && d.labelHash == 0 && d.bareURL == bareURL(d.bareURL) && name == d.name && err == nil
}

// WithoutLabel shortens a link's destination to its place and hash.
func WithoutLabel(stored string) string {
	words := strings.SplitN(stored, " ", 3)
	return strings.Join(words[:min(len(words), 2)], " ")
}

// withoutURLHash gives one name to the destinations of many links whose URLs differ only in their query.
// It runs for every tally of a report, and so spares itself parseDestination.
func withoutURLHash(stored string) string {
	place, rest, _ := strings.Cut(stored, " ")
	if len(rest) < len(noHash) || rest[0] == '#' {
		return stored
	}
	return place + " " + noHash + rest[len(noHash):]
}

// destinationsForTotal returns a link's destinations as a total keeps them.
func destinationsForTotal(ofLink []Share) []Share {
	var kept NamedCounts
	for _, share := range ofLink {
		d, ok := parseDestination(share.Name)
		switch {
		case !ok:
			share.Name = Other
		case d.place == link.Place{}:
			continue
		case d.bareURL == "":
			share.Name = TotalDestination(d.place, 0)
		default:
			share.Name = TotalDestination(d.place, LabelHash(d.bareURL, d.name))
		}
		kept.add(share)
	}
	return kept.Top(len(kept))
}

// foldDestinations bounds the destinations of a sum. The smaller ones first lose all but their place. What
// still finds no room is named Other, since clicks that are left out would seem to have gone to the link's own URL.
func foldDestinations(all NamedCounts) []Share {
	all = renameSmallest(all, MaxDestinations/2, func(stored string) string {
		if d, ok := parseDestination(stored); ok {
			return TotalDestination(d.place, 0)
		}
		return Other
	})
	return renameSmallest(all, MaxDestinations-1, func(string) string { return Other }).Top(MaxDestinations)
}

// renameSmallest changes nothing unless there are more than MaxDestinations.
func renameSmallest(all NamedCounts, keep int, rename func(string) string) (renamed NamedCounts) {
	if len(all) <= MaxDestinations {
		return all
	}
	for i, share := range all.Top(len(all)) {
		if i >= keep {
			share.Name = rename(share.Name)
		}
		renamed.add(share)
	}
	return renamed
}
