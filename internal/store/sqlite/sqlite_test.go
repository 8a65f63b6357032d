package sqlite_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"billet/internal/store/sqlite"
	"billet/internal/store/storetest"
	"billet/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSQLiteKeepsTheContract(t *testing.T) { storetest.Run(t, storetest.SQLite(t)) }

func TestTicketsOnlyEverRiseAcrossRestarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a name? with #marks & 100%.db")
	for _, step := range []struct{ raise, want uint64 }{{0, 1}, {0, 2}, {100, 101}, {50, 102}} {
		s, err := sqlite.Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		raiseErr := s.Raise(t.Context(), step.raise)
		got, err := s.Next(t.Context())
		if err := errors.Join(raiseErr, err, s.Close()); err != nil || got != step.want {
			t.Fatalf("after raising to %d: ticket %d, %v; want %d", step.raise, got, err, step.want)
		}
	}
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

func TestTicketsDrawnAtOnceAreDistinctAndNoneIsWasted(t *testing.T) {
	const each = 300
	path := filepath.Join(t.TempDir(), "billet.db")
	tickets := make([]uint64, 2*each)
	for drawn := range slices.Chunk(tickets, each) {
		s, err := sqlite.Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		var group errgroup.Group
		for i := range drawn {
			group.Go(func() (err error) {
				drawn[i], err = s.Next(t.Context())
				return errors.Join(err, s.Raise(t.Context(), drawn[i]-1))
			})
		}
		if err := errors.Join(group.Wait(), s.Close()); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(tickets)
	for i, ticket := range tickets {
		if ticket != uint64(i+1) {
			t.Fatalf("ticket number %d is %d", i+1, ticket)
		}
	}
}

func TestATicketIsSavedWithTheNextWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "billet.db")
	first := open(t, path)
	used, nextErr := first.Next(t.Context())
	_, err := storetest.Put(t.Context(), first, storetest.NewLink())
	if err := errors.Join(nextErr, err); err != nil {
		t.Fatal(err)
	}
	// The first store has not closed, so the second finds what a crash would leave.
	if next, err := open(t, path).Next(t.Context()); err != nil || next != used+1 {
		t.Errorf("ticket %d was followed by %d, %v", used, next, err)
	}
}

// execSQL changes a database file behind the store's back, as another version of Billet would.
func execSQL(t *testing.T, path, statements string, values ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(statements, values...)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestALinkOfSchemaVersion1Opens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "billet.db")
	execSQL(t, path, strings.Join(schema.SQLite.After(0)[0].Statements, ";")+`; PRAGMA user_version = 1;
		INSERT INTO links VALUES ('', 'old', x'01000000000000000000000000000000', 3, zeroblob(16), zeroblob(16),
			'https://example.com/', '', 'null', 301, 0, 0, 0, 1, '', 0, 'shop', '', 1000, 0)`)
	storetest.HasFirstLink(t, open(t, path))
}

func TestDataFromANewerBilletIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "billet.db")
	execSQL(t, path, "PRAGMA user_version = 99")
	if _, err := sqlite.Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "schema version 99") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}
