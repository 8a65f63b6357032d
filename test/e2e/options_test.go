package e2e

import (
	"database/sql"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"billet/client"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/internal/store/sqlite"
	"billet/test/testbed"
)

// A newer Billet runs beside this one during an upgrade. The test plays its part
// by writing the options column directly. It does not run in parallel, because an
// admin's export in another test would be refused while the link is there.
func TestALinkWithOptionsFromANewerBilletIsNeverServedOrChangedWithoutThem(t *testing.T) {
	t.Run("single", func(t *testing.T) {
		data := t.TempDir()
		f, path := privateSingle(t, "--data", data), filepath.Join(data, "billet.db")
		s, err := sqlite.Open(t.Context(), path)
		f.check(err)
		defer func() { f.check(s.Close()) }()
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
		f.check(err)
		defer func() { f.check(db.Close()) }()
		checkNewerOptions(f, s, func(statement string) error {
			_, err := db.ExecContext(t.Context(), statement)
			return err
		})
	})
	t.Run("cluster", func(t *testing.T) {
		f := cluster(t)
		s, err := cassandra.Open(t.Context(), f.Cassandra.Config(testbed.Database), slog.New(slog.DiscardHandler), prometheus.NewRegistry())
		f.check(err)
		defer func() { f.check(s.Close()) }()
		checkNewerOptions(f, s, func(statement string) error { return f.Cassandra.Exec(testbed.Database, statement+" IF EXISTS") })
	})
}

func checkNewerOptions(f fixture, s store.LinkReader, exec func(statement string) error) {
	u := f.member()
	guarded, plain := u.create(client.CreateRequest{URL: "https://example.com/guarded", Key: unique()}), u.shorten()
	row, err := s.Link(f.Context(), link.Ref{Key: guarded.Key})
	f.check(err)
	storeOptions := func(key, options string) {
		f.check(exec(fmt.Sprintf(`UPDATE links SET options = '%s' WHERE domain = '' AND key = '%s'`, options, key)))
	}
	defer storeOptions(guarded.Key, "")
	// Both rows get options that name the guarded link's id, so on the other row they are a leftover.
	for _, key := range []string{guarded.Key, plain.Key} {
		storeOptions(key, fmt.Sprintf(`{"version":1,"link":"%x","options":{"from_the_future":true}}`, row.ID))
	}

	f.check(f.redirects(plain))
	u.edit(plain, client.Patch{Title: new("still editable")})

	f.check(f.visit("", "/"+guarded.Key, http.StatusServiceUnavailable, ""))
	f.check(f.visit("", "/"+guarded.Key+"+", http.StatusServiceUnavailable, ""))
	path := "/links/" + guarded.Key
	for _, refused := range []response{
		u.call(http.MethodGet, path, ""), u.call(http.MethodPatch, path, `{"title":"x"}`), u.call(http.MethodDelete, path, ""), u.call(http.MethodGet, "/export", ""),
	} {
		f.expectProblem(refused, http.StatusServiceUnavailable, "unavailable", "only a newer version of Billet")
	}
	if keys := u.listKeys(client.Query{}); !slices.Contains(keys, guarded.Key) {
		f.Errorf("the list has only %q", keys)
	}
	after, err := s.Link(f.Context(), row.Ref)
	if err != nil || after.Version != row.Version || !after.UnknownOptions {
		f.Errorf("the row is now %+v, %v", after, err)
	}
}
