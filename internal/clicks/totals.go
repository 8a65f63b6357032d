package clicks

import (
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"sync"

	"billet/internal/link"
	"billet/internal/store"
)

// A total is the visits to all of a scope's links on one domain. A scope is an owner, or the
// whole site. A total is counted, stored and summed as if it were one link, so a report on
// it takes the same time however many links there are. Deleting a link takes nothing from it.

// TotalID is the id under which redirectors count a total. It is stored.
func TotalID(scope, domain string) link.ID { return link.ID(link.DigestOf("total", scope, domain)) }

// topLinks is the most clicked links of a total in an hour.
type topLinks struct {
	clicks clicksByName
	cutoff int64 // a link needs more clicks than this to get in
}

// offer takes a link's running count, and returns by how many links the list grew.
func (t *topLinks) offer(name string, clicks int64) (growth int) {
	// Past the first few clicks, every eighth is enough for a ranking.
	if clicks <= t.cutoff || clicks > 64 && clicks%8 != 0 {
		return 0
	}
	before := len(t.clicks)
	t.clicks.add(Share{name, clicks - t.clicks[name]})
	t.cutoff = max(t.cutoff, t.clicks.trim(MaxShares))
	return len(t.clicks) - before
}

// ImportedTotal records that an import added to a total. Sums cannot be added to once their
// days are closed, so what each import brings is stored under an id of its own.
type ImportedTotal struct {
	ID      link.ID `json:"id"`
	Domain  string  `json:"domain"`
	Undated int64   `json:"undated"` // clicks that have no dates, and so are not stored under ID
}

// Name implements store.Record.
func (t ImportedTotal) Name() string { return hex.EncodeToString(t.ID[:]) }

// ImportedTotals is the set of a scope's.
func ImportedTotals(scope string) store.Set[ImportedTotal] {
	return store.Set[ImportedTotal]("imported total of " + scope)
}

// maxAdders bounds the memory of a TotalsImporter, to some tens of megabytes.
const maxAdders = 20_000

// TotalsStore is what a TotalsImporter needs.
type TotalsStore interface {
	RestoreStore
	store.Records
}

// TotalsImporter adds the clicks of imported links to the totals. It is safe for
// concurrent use, and its zero value is ready.
type TotalsImporter struct {
	mu      sync.Mutex
	pending map[totalKey]*pendingTotal
	adders  int
}

type totalKey struct{ scope, domain string }

type pendingTotal struct {
	undated int64
	days    map[link.Day]dayAdder
}

// Add takes a link that was just imported. It stores what it has gathered whenever that is a lot.
func (im *TotalsImporter) Add(ctx context.Context, s TotalsStore, l link.Link, history []DayTally) error {
	if l.Deleted || l.ImportedClicks == 0 && len(history) == 0 {
		return nil
	}
	im.mu.Lock()
	defer im.mu.Unlock()
	for _, scope := range [2]string{l.Owner, wholeSite} {
		if err := im.addTo(totalKey{scope, l.Domain}, l, history); err != nil {
			return err
		}
	}
	if im.adders < maxAdders {
		return nil
	}
	return im.flush(ctx, s)
}

func (im *TotalsImporter) addTo(key totalKey, l link.Link, history []DayTally) error {
	if im.pending == nil {
		im.pending = map[totalKey]*pendingTotal{}
	}
	total := im.pending[key]
	if total == nil {
		total = &pendingTotal{days: map[link.Day]dayAdder{}}
		im.pending[key] = total
		im.adders++
	}
	total.undated += l.ImportedClicks
	for _, day := range history {
		if total.days[day.Day] == nil {
			total.days[day.Day] = dayAdder{}
		}
		adder := total.days[day.Day]
		before := len(adder)
		for _, part := range day.finestTallies() {
			part.TopLinks = []Share{{l.String(), part.Count().Clicks}}
			if err := adder.add(&part); err != nil {
				return err
			}
		}
		for _, hour := range adder {
			hour.topLinks.trim(2 * MaxShares)
			hour.shares[Referrers].trim(2 * MaxShares)
		}
		im.adders += len(adder) - before
	}
	return nil
}

// Flush stores what is left.
func (im *TotalsImporter) Flush(ctx context.Context, s TotalsStore) error {
	im.mu.Lock()
	defer im.mu.Unlock()
	return im.flush(ctx, s)
}

// flush does not try a total again after an error, since its record may have been written.
func (im *TotalsImporter) flush(ctx context.Context, s TotalsStore) (err error) {
	for key, total := range im.pending {
		err = errors.Join(err, total.write(ctx, s, key))
	}
	im.pending, im.adders = nil, 0
	return err
}

func (t *pendingTotal) write(ctx context.Context, s TotalsStore, key totalKey) error {
	var history []DayTally
	for _, day := range slices.Sorted(maps.Keys(t.days)) {
		tally, err := t.days[day].tally(day)
		if err != nil {
			return err
		}
		history = append(history, tally)
	}
	record := ImportedTotal{ID: link.NewID(), Domain: key.domain, Undated: t.undated}
	if err := Restore(ctx, s, record.ID, history); err != nil {
		return err
	}
	_, err := ImportedTotals(key.scope).Add(ctx, s, record)
	return err
}
