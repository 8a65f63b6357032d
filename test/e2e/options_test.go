package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"billet/client"
	"billet/test/testbed"
)

// The test damages a row directly. It does not run in parallel, because an
// admin's export in another test would be refused while the damage is there.
func TestALinkWhoseOptionsCannotBeReadIsNeverServedOrChangedWithoutThem(t *testing.T) {
	t.Run("single", func(t *testing.T) {
		data := t.TempDir()
		f := privateSingle(t, "--data", data)
		db, err := sql.Open("sqlite", filepath.Join(data, "billet.db")+"?_pragma=busy_timeout(10000)")
		f.check(err)
		defer func() { f.check(db.Close()) }()
		checkDamagedOptions(f, func(statement string) error {
			_, err := db.ExecContext(t.Context(), statement)
			return err
		})
	})
	t.Run("cluster", func(t *testing.T) {
		f := cluster(t)
		checkDamagedOptions(f, func(statement string) error { return f.Cassandra.Exec(testbed.Database, statement+" IF EXISTS") })
	})
}

func checkDamagedOptions(f fixture, exec func(statement string) error) {
	u := f.member()
	damaged, plain := u.create(client.CreateRequest{URL: "https://example.com/guarded", Key: unique(), Title: "Guarded"}), u.shorten()
	storeOptions := func(options string) {
		f.check(exec(fmt.Sprintf(`UPDATE links SET options = '%s' WHERE domain = '' AND key = '%s'`, options, damaged.Key)))
	}
	defer storeOptions("")
	storeOptions(`{"pass_word":"x"}`)

	f.check(f.visit("", "/"+damaged.Key, http.StatusServiceUnavailable, ""))
	f.check(f.visit("", "/"+damaged.Key+"+", http.StatusServiceUnavailable, ""))
	f.check(f.redirects(plain))
	path := "/links/" + damaged.Key
	for _, refused := range []response{u.call(http.MethodGet, path, ""), u.call(http.MethodPatch, path, `{"title":"x"}`), u.call(http.MethodDelete, path, "")} {
		f.expectProblem(refused, http.StatusServiceUnavailable, "unavailable", "")
	}
}
