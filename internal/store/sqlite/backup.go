package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"billet/internal/link"
	"billet/schema"
)

// A backup is a copy of the database with one more table, which holds the admin token.
// Nothing here migrates a file, since an older Billet may be running on it.

// Backup copies the database at path, as it is at one moment, to an empty file.
// Other processes may go on writing meanwhile.
func Backup(ctx context.Context, path, to, adminToken string) error {
	// SQLite's backup API starts again after each write, and so never ends on a busy server.
	err := withFile(path, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `VACUUM INTO ?`, to)
		return err
	})
	if err != nil {
		return err
	}
	return withFile(to, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `CREATE TABLE backup AS SELECT ? AS admin_token`, adminToken)
		return err
	})
}

// Unpack checks a copy of a backup, and turns it into a database in place. It
// returns the admin token, which is empty if the backup has none.
func Unpack(ctx context.Context, path string) (adminToken string, err error) {
	err = withFile(path, func(db *sql.DB) error {
		if err := checkBackup(ctx, db); err != nil {
			return err
		}
		// A plain copy of a stopped Billet's database lacks the table, and is welcome too.
		if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS backup AS SELECT '' AS admin_token`); err != nil {
			return err
		}
		if err := db.QueryRowContext(ctx, `SELECT admin_token FROM backup`).Scan(&adminToken); err != nil {
			return err
		}
		_, err := db.ExecContext(ctx, `PRAGMA secure_delete = ON; DROP TABLE backup`)
		return err
	})
	return adminToken, err
}

func checkBackup(ctx context.Context, db *sql.DB) error {
	var verdict string
	if err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return fmt.Errorf("it is damaged, or was not made by billet backup (an export is for billet import): %w", err)
	}
	if verdict != "ok" {
		return fmt.Errorf("it is damaged: %s", verdict)
	}
	var version, tables int
	err := db.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM sqlite_schema WHERE name IN ('links', 'claims'))
		FROM pragma_user_version`).Scan(&version, &tables)
	if err == nil && tables != 2 {
		return errors.New("it holds no data of Billet's")
	}
	return errors.Join(err, checkVersion(version))
}

// checkVersion refuses a file that a newer Billet has migrated.
func checkVersion(version int) error {
	if known := schema.SQLite.Version(); version > known {
		return link.Misconfigured("the data is at schema version %d and this billet knows only %d, so run a newer billet", version, known)
	}
	return nil
}

func withFile(path string, use func(*sql.DB) error) error {
	dsn, err := dsnOf(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", dsn)
	if err != nil {
		return err
	}
	return explainFullDisk(errors.Join(use(db), db.Close()))
}
