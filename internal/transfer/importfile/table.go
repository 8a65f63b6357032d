package importfile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
	"billet/internal/transfer/textfile"
	"billet/internal/transfer/workbook"
)

// readTable reads the rows of CSV or of a sheet, which has no separator.
func (r *reader) readTable(h header, separator string, next func() (textfile.Row, error)) error {
	switch {
	case h.line > 0 && h.skips:
		r.note("the header is on line %d, and the text above it is skipped", h.line)
	case h.line == 0:
		r.note("there is no header, and the rows begin on line %d", h.firstRow)
	}
	r.note("%s", h.columns.Describe())
	r.survey.ObserveColumns(h.columns)
	return r.emitRows(func() (rows.Row, error) {
		for {
			row, err := next()
			switch {
			case err != nil:
				return rows.Row{}, err
			case row.Number < h.firstRow:
			case row.Err != nil:
				return rows.Row{Location: transfer.Location{Line: row.Number}, Err: row.Err}, nil
			case countFilled(row) > 0 && !h.isRepeatedBy(row.Cells) && (h.line > 0 || !strings.HasPrefix(row.Cells[0], "# ")):
				return h.rowOf(row, separator), nil
			}
		}
	})
}

// isRepeatedBy finds the further headers in files that were joined together.
// Such a header's first name may still have its file's byte order mark before it.
func (h header) isRepeatedBy(cells []string) bool {
	return h.line > 0 && slices.EqualFunc(cells, h.columns.Names, func(cell, name string) bool { return rows.NormalizeName(cell) == rows.NormalizeName(name) })
}

// rowOf checks the number of cells.
func (h header) rowOf(row textfile.Row, separator string) rows.Row {
	cells, names := row.Cells, h.columns.Names
	for i, cell := range cells {
		cells[i] = transfer.UnescapeFormula(cell)
	}
	result := h.columns.Row(transfer.Location{Line: row.Number}, cells, row.Hyperlinks)
	hasExtraText := len(cells) > len(names) && strings.TrimSpace(strings.Join(cells[len(names):], "")) != ""
	lacksCells := len(cells) < len(names) && separator != "" && h.line > 0
	switch {
	case hasExtraText && len(names) == maxColumns:
		result.Err = link.Refuse(link.OverLimit, "", "the row is over the limit of %d columns", maxColumns)
	case hasExtraText:
		result.Err = textfile.RowError("the row has %d cells and the header %d; put quotes around a cell that holds %q", len(cells), len(names), separator)
	case lacksCells && h.columns.AreExact():
		result.Err = textfile.RowError("the row has only %d of its %d cells", len(cells), len(names))
	case lacksCells && row.MayBeCut && names[len(names)-1] != "":
		result.Warn("the last row has fewer cells than the header; check that the file was not cut short")
	}
	return result
}

// readWorkbook reads one sheet as a table.
func (r *reader) readWorkbook() error {
	sheets, err := workbook.Read(r.lines.Source, r.Unpacking)
	if err != nil {
		return err
	}
	sheet, err := r.chooseSheet(sheets)
	if err != nil {
		return err
	}
	if r.Preview.Sheet = sheet.Name; len(sheet.Rows) == 0 {
		return textfile.FileError("its sheet %q is empty", sheet.Name)
	}
	if len(sheets) > 1 {
		r.note("reading the sheet %q", sheet.Name)
	}
	// A column may have cells and no heading, so the rows in which a header may be are made as wide as any.
	width := len(slices.MaxFunc(sheet.Rows, func(a, b textfile.Row) int { return len(a.Cells) - len(b.Cells) }).Cells)
	first := slices.Clone(sheet.Rows[:min(len(sheet.Rows), maxHeaderSearch)])
	for i, row := range first {
		first[i].Cells = slices.Concat(row.Cells, make([]string, width-len(row.Cells)))
	}
	h := r.findHeader(first)
	if h.columns == nil {
		h = r.unknownHeader(first)
	}
	unread := sheet.Rows
	return r.readTable(h, "", func() (row textfile.Row, _ error) {
		if len(unread) == 0 {
			return row, io.EOF
		}
		row, unread = unread[0], unread[1:]
		return row, nil
	})
}

// chooseSheet does not pick one of several sheets of links, since the others would be missed.
func (r *reader) chooseSheet(sheets []workbook.Sheet) (workbook.Sheet, error) {
	var withURLs []workbook.Sheet
	for _, sheet := range sheets {
		r.Preview.Sheets = append(r.Preview.Sheets, sheet.Name)
		if !sheet.Hidden && slices.ContainsFunc(sheet.Rows, hasURL) {
			withURLs = append(withURLs, sheet)
		}
	}
	named := slices.IndexFunc(sheets, func(s workbook.Sheet) bool {
		return strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(r.Sheet))
	})
	var problem string
	switch {
	case named >= 0:
		return sheets[named], nil
	case r.Sheet != "":
		problem = fmt.Sprintf("%.40q is none of the workbook's sheets", r.Sheet)
	case len(withURLs) == 1:
		return withURLs[0], nil
	case len(sheets) == 1:
		return sheets[0], nil
	default:
		problem = fmt.Sprintf("%d of the workbook's sheets hold URLs", len(withURLs))
	}
	return workbook.Sheet{}, link.Refuse(link.Invalid, "sheet", "%s; choose one of %q", problem, r.Preview.Sheets).Because(link.SheetUnclear)
}
