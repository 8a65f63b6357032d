// Package upgrade owns adding to stored data what an earlier stored format lacked. The stores change their own schemas.
//
// Stored format 1 had no spellings of keys and no running totals. Format 2 had them only for what
// happened under it, and did not know when a person last signed in. Both had another index.
package upgrade

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"billet/creator/auth"
	"billet/internal/backoff"
	"billet/internal/clicks"
	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
)

// work records what is left to do. With nothing left, its times are zero. Stored format 1 has no such record.
type work struct {
	// TotalsSince is when the totals began, on a site that format 2 took over from format 1.
	TotalsSince time.Time `json:"since,omitzero"`
	// CatchUpFrom is the first hour that Run had to leave to CatchUp.
	CatchUpFrom time.Time `json:"catch_up_from,omitzero"`
}

func (work) Name() string { return "start" }

const workLeft store.Set[work] = "totals"

// lastFlush is how long after an hour's end redirectors have stored its visits.
const lastFlush = time.Minute

// index is a record that says that every link is in today's index.
type index struct{}

func (index) Name() string { return "lists and counts" }

const indexes store.Set[index] = "index"

// Run does the upgrade, while no creator runs. It is safe to repeat, and on data that is up to date it reads no link.
func Run(ctx context.Context, s store.Store, log *slog.Logger) error {
	if err := auth.DateUpgrade(ctx, s); err != nil {
		return err
	}
	if err := indexLinks(ctx, s, log); err != nil {
		return err
	}
	left, err := workLeft.Get(ctx, s, work{}.Name())
	isFormat1 := errors.Is(err, store.ErrNotFound)
	if !isFormat1 && (err != nil || left.TotalsSince.IsZero()) {
		return err
	}
	if found, err := hasLinks(ctx, s); err != nil {
		return err
	} else if !found {
		return record(ctx, s, work{})
	}

	// The old redirectors go on counting, so the present hour is not complete yet.
	presentHour := time.Now().Add(-lastFlush).Truncate(time.Hour)
	mendTo, next := presentHour, work{CatchUpFrom: presentHour}
	switch {
	case isFormat1:
		mendTo = presentHour.AddDate(1, 0, 0) // none of them adds to the totals, so all that they have stored so far is missing
	case !left.TotalsSince.After(presentHour):
		mendTo, next = left.TotalsSince, work{}
	}
	if err := mendTotals(ctx, s, time.Time{}, mendTo, log); err != nil {
		return err
	}
	return record(ctx, s, next)
}

// CatchUp adds to the totals what the old redirectors counted between Run and their end. They are gone
// once creators start, so it waits only for the hour to end. It returns when that is done, or ctx ends.
func CatchUp(ctx context.Context, s store.Store, log *slog.Logger) {
	endOfHour := time.Now().Add(time.Hour).Truncate(time.Hour)
	for {
		err := catchUp(ctx, s, endOfHour, log)
		if err == nil || ctx.Err() != nil {
			return
		}
		log.Warn("cannot add the clicks of the upgrade to the running totals; will try again", "error", err)
		_ = backoff.Sleep(ctx, 10*time.Minute) // the next try notices if ctx has ended
	}
}

func catchUp(ctx context.Context, s store.Store, endOfHour time.Time, log *slog.Logger) error {
	left, err := store.ZeroIfNotFound(workLeft.Get(ctx, s, work{}.Name()))
	if err != nil || left.CatchUpFrom.IsZero() {
		return err
	}
	if err := backoff.Sleep(ctx, time.Until(endOfHour.Add(lastFlush))); err != nil {
		return err
	}
	// The job has one part, so that one creator at a time works on it.
	_, err = jobs.NewRunner(s, "upgrade", nil).Run(ctx, jobs.Job{
		Name: "catch up totals", Parts: []int{0}, Parallel: 1,
		Work: func(ctx context.Context, _ int, _ string, _ func(string)) error {
			return mendTotals(ctx, s, left.CatchUpFrom, endOfHour, log)
		},
		Finish: func(ctx context.Context) error { return record(ctx, s, work{}) },
	})
	return err
}

func record(ctx context.Context, s store.Records, left work) error {
	_, err := workLeft.AddOrUpdate(ctx, s, left, func(work) (work, error) { return left, nil })
	return err
}

func hasLinks(ctx context.Context, s store.LinkWalker) (bool, error) {
	errFound := errors.New("there is a link")
	err := s.WalkLinks(ctx, store.Whole(), "", func([]link.Link, store.Checkpoint) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}

func indexLinks(ctx context.Context, s store.Store, log *slog.Logger) error {
	if _, err := indexes.Get(ctx, s, index{}.Name()); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	found, err := hasLinks(ctx, s)
	if found {
		report := newProgress(log, "indexing every link")
		_, err = jobs.NewRunner(s, "upgrade", nil).Run(ctx, jobs.OverLinks("index lists and counts", s, func(ctx context.Context, page []link.Link, done float64) error {
			report(done)
			return s.Reindex(ctx, page)
		}))
	}
	if err == nil {
		_, err = indexes.Add(ctx, s, index{})
	}
	return err
}

func mendTotals(ctx context.Context, s store.Store, from, to time.Time, log *slog.Logger) error {
	mender, report := clicks.NewTotalsMender(s, from, to), newProgress(log, "adding past clicks to the running totals")
	err := s.WalkLinks(ctx, store.Whole(), "", func(page []link.Link, after store.Checkpoint) error {
		report(after.Done)
		return mender.Add(ctx, page)
	})
	if err != nil {
		return err
	}
	return mender.Flush(ctx)
}

// newProgress returns a function that takes how much is done, and logs every few seconds. It is safe for concurrent use.
func newProgress(log *slog.Logger, what string) func(done float64) {
	sometimes := &rate.Sometimes{Interval: 5 * time.Second}
	return func(done float64) { sometimes.Do(func() { log.Info(what, "percent", int(100*done)) }) }
}
