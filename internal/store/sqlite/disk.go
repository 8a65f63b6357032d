package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"billet/internal/link"
)

// This file keeps the write-ahead log in proportion to the disk. SQLite appends
// each commit to that log. A checkpoint copies the log into the database, and lets
// it start again.

const (
	// A log of 64 MiB, rather than SQLite's 4, halves the bytes that a run of creates writes.
	maxLogBytes = 64 << 20
	minLogBytes = 128 << 10
	// freeBytesPerLogByte leaves room for a checkpoint, which may grow the database by the log's size.
	freeBytesPerLogByte = 16
	pageBytes           = 4096

	logCheckInterval = time.Second
)

// Usage is what the store takes of its disk, in bytes.
type Usage struct {
	Database, Log int64
	Free          int64 // on the disk
}

// Usage reads the sizes of the files and the free space.
func (s *Store) Usage() (Usage, error) {
	var disk unix.Statfs_t
	diskErr := unix.Statfs(filepath.Dir(s.path), &disk)
	database, databaseErr := sizeOf(s.path)
	log, logErr := sizeOf(s.path + "-wal")
	free := disk.Bavail * uint64(disk.Bsize)
	return Usage{Database: database, Log: log, Free: int64(free)}, errors.Join(diskErr, databaseErr, logErr)
}

func sizeOf(path string) (int64, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// boundLog sets the size at which the log is checkpointed, by the free space. It runs
// between transactions. If it fails, the limit stays as it was, and no write is harmed.
func (s *Store) boundLog() {
	s.logCheckedAt = time.Now()
	usage, err := s.Usage()
	if err != nil {
		return
	}
	limit := min(max(usage.Free/freeBytesPerLogByte, minLogBytes), maxLogBytes)
	// A log that a large transaction has stretched is cut back when it starts again. The
	// margin spares an ordinary one, since growing a file is slower than overwriting it.
	longest := limit + limit/2
	// Whoever passes their own limit does the checkpoint, and a guest should not leave its work to the host.
	if s.isGuest {
		limit /= 8
	}
	_ = s.execOnce(fmt.Sprintf("PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d", limit/pageBytes, longest))
	// The log cannot start again while it is being read, and reads may overlap without end.
	if usage.Log > longest {
		_ = s.emptyLog(50 * time.Millisecond)
	}
}

// emptyLog checkpoints the whole log and cuts it to nothing. Writers wait meanwhile.
func (s *Store) emptyLog(waitForReaders time.Duration) error {
	if err := s.execOnce(fmt.Sprintf("PRAGMA busy_timeout = %d", waitForReaders.Milliseconds())); err != nil {
		return err
	}
	var busy, pages, copied int
	err := s.tx.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &copied)
	if err == nil && busy != 0 {
		err = errors.New("the write-ahead log is still being read, as by a backup")
	}
	return errors.Join(err, s.execOnce(fmt.Sprintf("PRAGMA busy_timeout = %d", lockTimeout.Milliseconds())))
}

// explainFullDisk marks an error that more room would cure, and returns any other as it is.
func explainFullDisk(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if ok && (failure.Code() == sqlite3.SQLITE_FULL || failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE) {
		return fmt.Errorf("%w: %w", link.ErrDiskFull, err)
	}
	return err
}
