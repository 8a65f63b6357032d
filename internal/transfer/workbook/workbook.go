// Package workbook reads the sheets of an Excel workbook as rows of text. It knows nothing of what they mean.
package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"billet/internal/link"
	"billet/internal/transfer/textfile"
)

// A workbook cannot be read as it arrives, and a server may have no disk to write to. So these bound its memory.
const (
	maxBytes         = 32 << 20
	maxUnpackedBytes = 128 << 20
	// maxCells also counts the empty cells to the left of a full one, which take no room in the file.
	maxCells = 5_000_000
	// maxSharedElements bounds the XML of the texts and styles, which excelize holds as trees. A text takes two.
	maxSharedElements = 2_000_000
	// maxStyleElements is lower, since each of those takes far more memory.
	maxStyleElements = 500_000
)

// Sheet has the rows that are not empty.
type Sheet struct {
	Name   string
	Hidden bool
	Rows   []textfile.Row
}

// Read returns every sheet. It holds the lock once the file has arrived, while it needs the most memory.
func Read(file io.Reader, unpacking sync.Locker) (sheets []Sheet, err error) {
	packed, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(packed) > maxBytes {
		return nil, errOverLimit(maxBytes>>20, "MiB")
	}
	unpacking.Lock()
	defer unpacking.Unlock()
	// excelize trusts some of a file's indexes.
	defer func() {
		if recover() != nil {
			sheets, err = nil, errUnreadable()
		}
	}()
	sheets, err = unpack(packed)
	if err != nil && !link.HasCode(err, link.OverLimit) {
		return nil, errUnreadable()
	}
	return sheets, err
}

func errUnreadable() error {
	return textfile.FileError("this is an archive, or a workbook that is damaged or not .xlsx; unpack it, or save it as .xlsx or CSV")
}

func errOverLimit(limit int, unit string) error {
	return link.Refuse(link.OverLimit, "file", "the workbook is over the limit of %d %s; save its sheet as CSV, which may have any size", limit, unit)
}

// book is a workbook that is being read.
type book struct {
	*excelize.File
	parts     fs.FS
	cells     int                  // read so far
	completed int                  // cells that cellsIn has gone through
	formats   map[int]numberFormat // by style
}

func unpack(packed []byte) (sheets []Sheet, err error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	if err := checkSize(archive); err != nil {
		return nil, err
	}
	// With equal limits, excelize writes no temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	b := &book{File: file, parts: archive, formats: map[int]numberFormat{}}
	paths, err := b.relationships("xl/workbook.xml")
	if err != nil {
		return nil, err
	}
	isRead := map[string]bool{}
	for _, entry := range file.WorkBook.Sheets.Sheet {
		path := partPath(paths[entry.ID])
		if !strings.HasPrefix(path, "xl/worksheets/") || isRead[path] {
			continue // it is a chart, or would get round the limit on size
		}
		isRead[path] = true
		rows, err := b.readRows(entry.Name)
		if err == nil {
			rows, err = b.completeRows(path, rows)
		}
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, Sheet{Name: entry.Name, Hidden: entry.State != "" && entry.State != "visible", Rows: rows})
	}
	return sheets, nil
}

// checkSize goes by the sizes that the archive declares, since archive/zip unpacks no more than those.
func checkSize(archive *zip.Reader) error {
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxUnpackedBytes+1); size > maxUnpackedBytes {
			return errOverLimit(maxUnpackedBytes>>20, "MiB when it is unpacked")
		}
	}
	elements := 0
	for _, part := range archive.File {
		if !strings.HasSuffix(strings.ToLower(part.Name), ".xml") || strings.HasPrefix(part.Name, "xl/worksheets/") {
			continue
		}
		text, err := fs.ReadFile(archive, part.Name)
		if err != nil {
			return err
		}
		own := bytes.Count(text, []byte("<")) - bytes.Count(text, []byte("</"))
		if strings.HasSuffix(part.Name, "styles.xml") && own > maxStyleElements {
			return errOverLimit(maxStyleElements, "parts of styles")
		}
		if elements += own; elements > maxSharedElements {
			return errOverLimit(maxSharedElements/2, "different texts")
		}
	}
	return nil
}

// readRows returns what the cells hold, and not what they show, which may be a rounded number or a date without its year.
func (b *book) readRows(sheet string) (rows []textfile.Row, err error) {
	source, err := b.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	for number := 1; source.Next(); number++ {
		cells, err := source.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		if b.cells += max(1, len(cells)); b.cells > maxCells {
			return nil, errOverLimit(maxCells, "cells")
		}
		if len(cells) > 0 {
			rows = append(rows, textfile.Row{Number: number, Cells: cells})
		}
	}
	return rows, nil
}
