package storetest

import (
	"path/filepath"
	"testing"

	"billet/internal/store/sqlite"
)

// SQLite returns an empty store that lasts as long as the test. Tests use it in place of a mock.
func SQLite(tb testing.TB) *sqlite.Store {
	tb.Helper()
	s, err := sqlite.Open(tb.Context(), filepath.Join(tb.TempDir(), "billet.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}
