package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"

	"billet/internal/checkup"
	"billet/schema"
)

// Examine checks the database at path, and its disk, for billet doctor. It neither writes nor migrates.
func Examine(ctx context.Context, path string) []checkup.Finding {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []checkup.Finding{checkup.Schema.Is(checkup.Wrong, "there is no %s; name the folder with --data or the cluster with --cassandra, or run billet serve to make it", path)}
	}
	if err != nil {
		return []checkup.Finding{checkup.Schema.Is(checkup.Wrong, "%v; run this as Billet's user, or as root", err)}
	}
	usage, err := (&Store{path: path}).Usage()
	disk := checkDisk(usage)
	if err != nil {
		disk = checkup.Disk.Is(checkup.Unchecked, "%v", err)
	}
	return []checkup.Finding{checkSchema(ctx, path), disk}
}

func checkSchema(ctx context.Context, path string) checkup.Finding {
	version, err := peekVersion(ctx, path)
	if err != nil {
		return checkup.Schema.Is(checkup.Wrong, "%s cannot be read: %v; if it is damaged, restore a backup", path, err)
	}
	if err := checkVersion(version); err != nil {
		return checkup.Schema.Is(checkup.Wrong, "%v", err)
	}
	if version < schema.SQLite.Version() {
		return checkup.Schema.Is(checkup.Warning, "%s is at version %d, and this billet will migrate it to %d when it starts, so make a backup first", path, version, schema.SQLite.Version())
	}
	return checkup.Schema.Is(checkup.OK, "%s is at version %d", path, version)
}

func peekVersion(ctx context.Context, path string) (version int, err error) {
	dsn, err := dsnOf(path)
	if err != nil {
		return 0, err
	}
	dsn += "&mode=ro"
	// Even a reader would make a log beside a database that has none, and leave it there.
	if _, err := os.Stat(path + "-wal"); err != nil {
		dsn += "&immutable=1"
	}
	db, err := sql.Open("sqlite", dsn)
	if err != nil {
		return 0, err
	}
	// Counting the tables has SQLite read more than the file's header.
	var tables int
	err = db.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`).Scan(&version, &tables)
	return version, errors.Join(err, db.Close())
}

// checkDisk asks for as much room as the alert does. A checkpoint and a backup both need it in proportion to the database.
func checkDisk(u Usage) checkup.Finding {
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	if needed := max(100e6, 2*u.Database); u.Free < needed {
		return checkup.Disk.Is(checkup.Wrong, "only %s is free, and a database of %s needs %s for its log and a backup; free some, or enlarge the disk", size(u.Free), size(u.Database), size(needed))
	}
	return checkup.Disk.Is(checkup.OK, "%s is free, and the database takes %s", size(u.Free), size(u.Database+u.Log))
}
