package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"billet/internal/store/sqlite"
)

// Backup writes the folder's database and admin token to one file, even while serve
// runs. It reports whether there was a token, which there is not if a flag gave it.
func (d DataDir) Backup(ctx context.Context, file string) (hasToken bool, err error) {
	database := filepath.Join(d.Path, databaseFile)
	if _, err := os.Stat(database); err != nil {
		return false, fmt.Errorf("there is no database to back up: %w; name its folder with --data, or for a cluster use billet export", err)
	}
	if err := d.checkBackupName(file); err != nil {
		return false, err
	}
	token, err := d.AdminToken()
	if err != nil {
		return false, err
	}
	return token != "", writeWhole(file, func(draft *os.File) error { return sqlite.Backup(ctx, database, draft.Name(), token) })
}

// checkBackupName refuses what a backup must not replace.
func (d DataDir) checkBackupName(file string) error {
	existing, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; name the file that the backup is to be", file)
	}
	for _, name := range dataFiles() {
		if own, err := os.Stat(filepath.Join(d.Path, name)); err == nil && os.SameFile(own, existing) {
			return fmt.Errorf("%s is part of the data that is being backed up", file)
		}
	}
	return nil
}

// Restore fills a folder that holds no data from a backup. It reports whether that had an admin token.
func (d DataDir) Restore(ctx context.Context, file string) (hasToken bool, err error) {
	backup, err := os.Open(file)
	if err != nil {
		return false, err
	}
	defer func() { _ = backup.Close() }() // it was only read
	for _, name := range dataFiles() {
		if _, err := os.Lstat(filepath.Join(d.Path, name)); err == nil {
			return false, fmt.Errorf("%s already holds data (%s); move that away, or name a new folder with --data", d.Path, name)
		}
	}
	database, err := d.pathForWriting(databaseFile)
	if err != nil {
		return false, err
	}
	err = writeWhole(database, func(draft *os.File) error {
		if _, err := io.Copy(draft, backup); err != nil {
			return err
		}
		token, err := sqlite.Unpack(ctx, draft.Name())
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if token == "" {
			return nil
		}
		hasToken = true
		return d.write(tokenFile, token)
	})
	return hasToken, err
}

// writeWhole has fill write a draft, which only its owner can read, and then renames
// it. So after a failure or a power cut, the file is either whole or as it was before.
func writeWhole(path string, fill func(draft *os.File) error) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }() // it was only read
	draft, err := os.CreateTemp(folder.Name(), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	err = errors.Join(fill(draft), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return folder.Sync()
}
