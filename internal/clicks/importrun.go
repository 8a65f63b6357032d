package clicks

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"billet/internal/backoff"
	"billet/internal/link"
	"billet/internal/store"
)

// An import adds up its clicks in memory, and stores them in the totals at its end. If it is killed, its
// links are there and the totals lack their clicks. So while it runs it keeps a record alive, and the ids
// of its links have its mark. A creator that finds a dead record mends the totals from the links with that mark.

const (
	importHeartbeat = 10 * time.Second
	importDeadAfter = time.Minute
)

// ImportMark takes the place of five random bytes in the id of each link of one import.
type ImportMark [5]byte

const markStart = 9 // after the id's time, and before the bytes that pick a shard

// NewID returns an id with the mark.
func (m ImportMark) NewID() link.ID {
	id := link.NewID()
	copy(id[markStart:], m[:])
	return id
}

func markOf(id link.ID) string {
	return hex.EncodeToString(id[markStart : markStart+len(ImportMark{})])
}

// openImport is the record of an import whose clicks may be missing from the totals.
type openImport struct {
	Mark    string    `json:"mark"`
	AliveAt time.Time `json:"alive_at"`
	// LeftBy is the mark of another import, if that made links with this one's.
	LeftBy string `json:"left_by,omitempty"`
}

func (i openImport) Name() string { return i.Mark + i.LeftBy }

const openImports store.Set[openImport] = "open import"

// ImportRun brings the clicks of one import into the totals. It is safe for concurrent use.
type ImportRun struct {
	ImportMark
	store  TotalsStore
	totals TotalsImporter
	// inDoubt means that a link may have been stored, and its clicks not added.
	inDoubt  atomic.Bool
	lastBeat atomic.Pointer[time.Time]

	mu            sync.Mutex
	stopHeartbeat func() // nil until the record is stored
}

// NewImportRun stores nothing yet.
func NewImportRun(s TotalsStore) *ImportRun {
	r := &ImportRun{store: s}
	_, _ = rand.Read(r.ImportMark[:]) // never fails
	r.totals.mark = markOf(r.NewID())
	return r
}

// AddLink calls create, and adds the clicks of the link if that made it.
func (r *ImportRun) AddLink(ctx context.Context, l link.Link, history []DayTally, create func() (made link.Link, err error)) error {
	if l.ImportedClicks == 0 && len(history) == 0 {
		_, err := create()
		return err
	}
	if err := r.open(ctx); err != nil {
		return err
	}
	made, err := create()
	if made.Exists() {
		// The totals hold other rows' clicks too, which must not be lost with this row's time or its caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), totalsTimeout)
		defer cancel()
		err = errors.Join(err, r.addMade(ctx, made, history))
	}
	if _, isRefusal := errors.AsType[*link.Error](err); err != nil && !isRefusal {
		r.inDoubt.Store(true)
	}
	return err
}

func (r *ImportRun) addMade(ctx context.Context, l link.Link, history []DayTally) error {
	// A row without a key may have taken its id from the claim of an import that died. Mending that one will find the link.
	if mark := markOf(l.ID); mark != r.totals.mark {
		if _, err := openImports.Get(ctx, r.store, mark); !errors.Is(err, store.ErrNotFound) {
			left := openImport{Mark: mark, AliveAt: time.Now(), LeftBy: r.totals.mark}
			_, addErr := openImports.Add(ctx, r.store, left)
			return errors.Join(err, addErr)
		}
	}
	// A creator may be mending this import already, and adding could store some totals.
	if time.Since(*r.lastBeat.Load()) > importDeadAfter {
		r.inDoubt.Store(true)
		return nil
	}
	return r.totals.Add(ctx, r.store, []string{l.Owner, WholeSite}, l, history)
}

// totalsTimeout is for storing the totals, which may cover years for many owners.
const totalsTimeout = 2 * time.Minute

func (r *ImportRun) open(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopHeartbeat != nil {
		return nil
	}
	if _, err := openImports.Add(ctx, r.store, openImport{Mark: r.totals.mark, AliveAt: time.Now()}); err != nil {
		return err
	}
	r.lastBeat.Store(new(time.Now()))
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	var stopped sync.WaitGroup
	stopped.Go(func() {
		for backoff.Sleep(beating, importHeartbeat) == nil {
			_ = r.beat(beating) // the next one tries again, and so does Finish
		}
	})
	r.stopHeartbeat = func() { stop(); stopped.Wait() }
	return nil
}

// beat fails for good once the import has been silent for so long that a creator may be mending it.
func (r *ImportRun) beat(ctx context.Context) error {
	stored, err := openImports.Update(ctx, r.store, r.totals.mark, func(i openImport) (openImport, error) {
		switch silence := time.Since(i.AliveAt); {
		case silence > importDeadAfter:
			return i, store.ErrNotFound
		case silence > importHeartbeat/2:
			i.AliveAt = time.Now()
		}
		return i, nil
	})
	if err == nil {
		r.lastBeat.Store(&stored.AliveAt)
	}
	return err
}

// Finish stores the totals, even if ctx has ended, since the links are made. Whatever it cannot store is mended later.
func (r *ImportRun) Finish(ctx context.Context) error {
	if r.stopHeartbeat == nil {
		return nil
	}
	defer r.stopHeartbeat()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), totalsTimeout)
	defer cancel()
	err := r.beat(ctx)
	if errors.Is(err, store.ErrNotFound) {
		// Storing the totals now could count twice what has been mended.
		dead := openImport{Mark: r.totals.mark, AliveAt: time.Now().Add(-importDeadAfter)}
		_, err = openImports.AddOrUpdate(ctx, r.store, dead, func(openImport) (openImport, error) { return dead, nil })
		return err
	}
	if err == nil {
		err = r.totals.Flush(ctx, r.store)
	}
	if err == nil && !r.inDoubt.Load() {
		_, err = openImports.DeleteIf(ctx, r.store, r.totals.mark, func(openImport) bool { return true })
	}
	return err
}

// ImportMendStore is what mending an import needs.
type ImportMendStore interface {
	MendStore
	store.LinkWalker
}

// KeepMendingImports calls MendDeadImports every half a minute, until ctx ends.
func KeepMendingImports(ctx context.Context, s ImportMendStore, log *slog.Logger) {
	for backoff.Sleep(ctx, importDeadAfter/2) == nil {
		if err := MendDeadImports(ctx, s, time.Now()); err != nil && ctx.Err() == nil {
			log.Warn("cannot add the clicks of an unfinished import to the running totals; will try again", "error", err)
		}
	}
}

// MendDeadImports reads every link, if there is an import to mend. Several creators may do so at once.
func MendDeadImports(ctx context.Context, s ImportMendStore, now time.Time) error {
	imports, err := openImports.All(ctx, s)
	for _, open := range imports {
		// The margin is for the difference between two machines' clocks.
		isAlive := func(i openImport) bool {
			return i.Mark == open.Mark && now.Sub(i.AliveAt) < importDeadAfter+importHeartbeat
		}
		if err != nil || slices.ContainsFunc(imports, isAlive) {
			continue
		}
		mender := newImportMender(s, open.Mark)
		err = s.WalkLinks(ctx, store.Whole(), "", func(page []link.Link, _ store.Checkpoint) error { return mender.Add(ctx, page) })
		if err == nil {
			err = mender.Flush(ctx)
		}
		if err == nil {
			_, err = openImports.DeleteIf(ctx, s, open.Name(), func(i openImport) bool { return i.AliveAt.Equal(open.AliveAt) })
		}
	}
	return err
}
