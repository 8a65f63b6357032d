package counting

import (
	"slices"

	"billet/internal/clicks"
	"billet/internal/link"
)

// ownerBytes is the heap that an earlier owner takes.
const ownerBytes = 64

// ownerCounts is a link's visits by the owner who had it. Nearly every link has one in an hour.
type ownerCounts struct {
	name    string // of the latest
	latest  clicks.OwnerCount
	earlier []clicks.OwnerCount
}

// add counts a visit for its owner, who becomes the latest. It returns the memory that it took.
func (o *ownerCounts) add(v *Visit, isBot bool) (bytes int32) {
	if v.Owner != o.name || o.latest.Visits() == 0 {
		bytes = o.changeTo(v.Owner, clicks.TotalID(v.Owner, v.Ref.Domain))
	}
	if isBot {
		o.latest.Bots++
	} else {
		o.latest.Clicks++
	}
	return bytes
}

func (o *ownerCounts) changeTo(name string, total link.ID) (bytes int32) {
	o.name = name
	// A link can be handed back.
	if i := slices.IndexFunc(o.earlier, func(c clicks.OwnerCount) bool { return c.Total == total }); i >= 0 {
		o.latest, o.earlier[i] = o.earlier[i], o.latest
		return 0
	}
	if o.latest.Visits() > 0 {
		o.earlier, bytes = append(o.earlier, o.latest), ownerBytes
	}
	o.latest = clicks.OwnerCount{Total: total}
	return bytes
}

func (o *ownerCounts) appendTo(counts []clicks.OwnerCount) []clicks.OwnerCount {
	if o.latest.Visits() == 0 {
		return counts
	}
	return append(append(counts, o.earlier...), o.latest)
}
