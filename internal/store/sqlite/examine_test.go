package sqlite

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"billet/internal/checkup"
	"billet/schema"
)

func TestExaminingNamesAnotherSchemaAndLeavesTheFolderAsItWas(t *testing.T) {
	for version, want := range map[int]checkup.Verdict{1: checkup.Warning, schema.SQLite.Version(): checkup.OK, 999: checkup.Wrong} {
		path := filepath.Join(t.TempDir(), "billet.db")
		err := withFile(path, func(db *sql.DB) error {
			_, err := db.Exec(fmt.Sprintf("PRAGMA journal_mode = WAL; PRAGMA user_version = %d", version))
			return err
		})
		before, readErr := os.ReadFile(path)
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		if got := Examine(t.Context(), path)[0]; got.Verdict != want || !strings.Contains(got.Text, fmt.Sprint("version ", version)) {
			t.Errorf("version %d: got %v", version, got)
		}
		after, _ := os.ReadFile(path)
		if files, _ := filepath.Glob(path + "*"); len(files) != 1 || !bytes.Equal(before, after) {
			t.Errorf("version %d: the database changed, or these were left: %v", version, files)
		}
	}
}

func TestADiskNeedsRoomInProportionToTheDatabase(t *testing.T) {
	for usage, want := range map[Usage]checkup.Verdict{
		{Database: 1e6, Free: 99e6}: checkup.Wrong, {Database: 1e6, Free: 101e6}: checkup.OK,
		{Database: 1e9, Free: 1.9e9}: checkup.Wrong, {Database: 1e9, Free: 2.1e9}: checkup.OK,
	} {
		if got := checkDisk(usage); got.Verdict != want {
			t.Errorf("%+v: got %v", usage, got)
		}
	}
}
