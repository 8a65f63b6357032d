package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
)

// secure_delete zeroes a deleted row, but not the copies that stay behind where rows were moved within or between
// pages. Those lie in each page's unallocated region, which SQLite never reads. VACUUM would drop them too, but
// it copies the whole database, and stops all writes until it is done. So this file zeroes that region, through
// the table sqlite_dbpage and in ordinary transactions. https://www.sqlite.org/fileformat.html has the layout.

const selectPage = `SELECT data FROM sqlite_dbpage WHERE pgno = ?`

// clearUnusedSpace goes through the pages several times, because another writer that rearranges some can give one
// a number that was already passed. That writer also leaves harmless copies of its own, so no pass need come out clean.
func (s *Store) clearUnusedSpace(ctx context.Context) (err error) {
	const maxPasses = 3
	for pass, found := 0, true; pass < maxPasses && found && err == nil; pass++ {
		found, err = s.clearEachPage(ctx)
	}
	return err
}

// clearEachPage looks through them without a lock, and takes one only for those that need it. It reports whether any did.
func (s *Store) clearEachPage(ctx context.Context) (found bool, err error) {
	const pagesPerWrite = 64
	var toClear []uint32
	var pages uint32
	if err := s.reads.queryRow(ctx, `PRAGMA page_count`).Scan(&pages); err != nil {
		return found, err
	}
	// The first page has only the schema, and later pages were made after the purge.
	for number := uint32(2); number <= pages; number++ {
		_, hasLeftovers, err := readAndClear(s.reads.queryRow(ctx, selectPage, number), pages)
		if err != nil {
			return found, err
		}
		if hasLeftovers {
			toClear, found = append(toClear, number), true
		}
		if len(toClear) == pagesPerWrite || number == pages {
			if err := s.write(ctx, func(tx *transaction) error { return clearPages(tx, toClear) }); err != nil {
				return found, err
			}
			toClear = nil
		}
	}
	return found, nil
}

// clearPages reads each page again, since another writer may have changed it.
func clearPages(tx *transaction, numbers []uint32) error {
	var pages uint32
	err := tx.QueryRow(`PRAGMA page_count`).Scan(&pages)
	for i := 0; i < len(numbers) && err == nil; i++ {
		var page []byte
		var changed bool
		if page, changed, err = readAndClear(tx.QueryRow(selectPage, numbers[i]), pages); changed {
			err = tx.Exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, numbers[i])
		}
	}
	return err
}

// readAndClear returns a copy of a page with its unallocated region zeroed, and whether that changed it.
func readAndClear(row scanner, pagesInFile uint32) (page []byte, changed bool, err error) {
	if err := row.Scan(&page); errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil // the file has shrunk
	} else if err != nil {
		return nil, false, err
	}
	region := unallocatedRegion(page, pagesInFile)
	changed = slices.ContainsFunc(region, func(b byte) bool { return b != 0 })
	clear(region)
	return page, changed, nil
}

// unallocatedRegion is what lies between a b-tree page's cell pointers and its cells. Any other page has none.
func unallocatedRegion(page []byte, pagesInFile uint32) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var headerBytes int
	switch page[0] {
	case interiorIndex, interiorTable:
		headerBytes = 12
	case leafIndex, leafTable:
		headerBytes = 8
	}
	// Overflow pages and the list of free pages start with a page's number, which in a huge file could look like a type.
	if headerBytes == 0 || binary.BigEndian.Uint32(page) <= pagesInFile {
		return nil
	}
	cells, contentStart := int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	pointersEnd := headerBytes + 2*cells
	if pointersEnd > contentStart || contentStart > len(page) {
		return nil
	}
	return page[pointersEnd:contentStart]
}
