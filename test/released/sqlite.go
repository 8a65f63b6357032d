package released

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the database/sql driver
)

// The files of a data folder that a release leaves to the next.
const (
	DatabaseFile   = "billet.db"
	AdminTokenFile = "admin-token"
)

// RestoreSQLite copies the release's data folder, and returns the copy's path.
func (r Release) RestoreSQLite(t *testing.T) string {
	data := t.TempDir()
	for _, name := range []string{DatabaseFile, AdminTokenFile} {
		must(t, os.WriteFile(filepath.Join(data, name), r.File(t, SQLiteFolder, name), 0o600))
	}
	db, err := sql.Open("sqlite", filepath.Join(data, DatabaseFile))
	must(t, err)
	defer func() { must(t, db.Close()) }()

	answers := r.Answers(t, SQLiteFolder)
	_, err = db.Exec(`UPDATE claims SET expires_at = expires_at + ? WHERE expires_at > 0`, answers.age().Milliseconds())
	must(t, err)
	var hasEvents bool
	must(t, db.QueryRow(`SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'events')`).Scan(&hasEvents))
	if hasEvents {
		_, err = db.Exec(`UPDATE events SET at = at + ?`, answers.eventShift().Microseconds())
		must(t, err)
	}
	return data
}

func adminTokenIn(data string) (string, error) {
	token, err := os.ReadFile(filepath.Join(data, AdminTokenFile))
	return strings.TrimSpace(string(token)), err
}
