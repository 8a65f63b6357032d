package links

import (
	"context"
	"sync"
	"time"

	"billet/internal/feed"
	"billet/internal/link"
)

// announcements remembers the versions for which this creator has lately stored a notice.
// A request that changes nothing must still see to it that there is one, since it may be the
// retry of a change whose creator died. But repeats of it must not add up to a flood of notices.
type announcements struct {
	mu sync.Mutex
	// A version goes into recent, which takes the place of earlier when it is full.
	recent, earlier map[link.ID]int64
}

const maxAnnouncements = 20_000

func (a *announcements) has(l link.Link) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return max(a.recent[l.ID], a.earlier[l.ID]) >= l.Version
}

func (a *announcements) add(l link.Link) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.recent == nil || len(a.recent) >= maxAnnouncements {
		a.earlier, a.recent = a.recent, map[link.ID]int64{}
	}
	a.recent[l.ID] = max(a.recent[l.ID], l.Version)
}

// announce makes sure that others hear of l: redirectors by a notice, and its owner by an event.
func (s *Shared) announce(ctx context.Context, l link.Link) error {
	if err := s.notifyRedirectors(ctx, l); err != nil {
		return err
	}
	return s.Events.MakeSure(ctx, l)
}

// notifyRedirectors makes sure that they drop any version of the link before l.
func (s *Shared) notifyRedirectors(ctx context.Context, l link.Link) error {
	noOlderCopy := l.IsFirstWrite() || time.Since(l.UpdatedAt) > 2*feed.MaxCacheAge
	if noOlderCopy || s.announced.has(l) {
		return nil
	}
	if err := s.Store.PublishNotice(ctx, l.Notice()); err != nil {
		return err
	}
	s.announced.add(l)
	return nil
}
