package redirector

import (
	"time"

	"billet/internal/follow"
	"billet/internal/link"
)

// expectedVersions remembers the versions that notices have lately named. A notice can come before its
// write, so a read that finds an older version must not be trusted for long.
type expectedVersions struct {
	// A notice goes into recent, which takes the place of earlier once that has nothing left that is still expected.
	recent, earlier map[string]expectation // by Ref.String
	recentSince     time.Time
}

type expectation struct {
	version int64
	until   time.Time
}

func (e *expectedVersions) add(notice link.Notice) {
	now := time.Now()
	if now.Sub(e.recentSince) > follow.MaxWriteLag {
		e.earlier, e.recent, e.recentSince = e.recent, map[string]expectation{}, now
	}
	e.recent[notice.Name] = expectation{max(notice.Version, e.recent[notice.Name].version), now.Add(follow.MaxWriteLag)}
}

// hasLater reports whether a link may be about to pass a version.
func (e *expectedVersions) hasLater(name string, version int64) bool {
	for _, expected := range [2]expectation{e.recent[name], e.earlier[name]} {
		if expected.version > version && time.Now().Before(expected.until) {
			return true
		}
	}
	return false
}
