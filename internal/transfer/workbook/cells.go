package workbook

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"billet/internal/transfer/textfile"
)

// This file adds what excelize's rows leave out: hyperlinks, merged cells, and which numbers are dates. Its calls for
// one cell would hold the whole sheet as a tree, search every hyperlink each time, and drop a URL's fragment.

type cellElement struct {
	Name    string `xml:"r,attr"`
	Style   int    `xml:"s,attr"`
	Type    string `xml:"t,attr"`
	Formula struct {
		Text string `xml:",chardata"`
		// Cells that share a formula have the same index, and only the first has its text.
		Shared string `xml:"si,attr"`
	} `xml:"f"`
	Value *string `xml:"v"`
}

type mergeElement struct {
	Range string `xml:"ref,attr"`
}

type hyperlinkElement struct {
	Range    string `xml:"ref,attr"`
	ID       string `xml:"id,attr"`
	Fragment string `xml:"location,attr"`
}

// completeRows goes once through a sheet's XML.
func (b *book) completeRows(part string, rows []textfile.Row) ([]textfile.Row, error) {
	urls, err := b.relationships(part)
	if err != nil {
		return nil, err
	}
	text, err := b.parts.Open(part)
	if err != nil {
		return nil, err
	}
	defer func() { _ = text.Close() }() // it was only read
	sharedFormulas := map[string]string{}
	for decoder := xml.NewDecoder(text); ; {
		token, err := decoder.Token()
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "c":
			var cell cellElement
			err = decoder.DecodeElement(&cell, &start)
			if f := &cell.Formula; f.Shared != "" {
				f.Text = cmp.Or(f.Text, sharedFormulas[f.Shared])
				sharedFormulas[f.Shared] = f.Text
			}
			for row, column := range b.cellsIn(rows, cell.Name) {
				b.completeCell(row, column, cell)
			}
		case "mergeCell":
			var merged mergeElement
			err = decoder.DecodeElement(&merged, &start)
			b.copyDown(rows, merged.Range)
		case "hyperlink":
			var hyperlink hyperlinkElement
			err = decoder.DecodeElement(&hyperlink, &start)
			if url := urls[hyperlink.ID]; url != "" { // otherwise it leads to another cell
				for row, column := range b.cellsIn(rows, hyperlink.Range) {
					setHyperlink(row, column, strings.TrimSuffix(url+"#"+hyperlink.Fragment, "#"))
				}
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, err
		case b.completed > 2*maxCells: // as with many hyperlinks that each cover the whole sheet
			return nil, errOverLimit(maxCells, "cells")
		}
	}
}

// cellsIn yields the row and the column of each cell that rows have in a range such as B2 or B2:C9.
func (b *book) cellsIn(rows []textfile.Row, cellRange string) iter.Seq2[*textfile.Row, int] {
	return func(yield func(*textfile.Row, int) bool) {
		first, last, _ := strings.Cut(cellRange, ":")
		left, top, firstErr := excelize.CellNameToCoordinates(first)
		right, bottom, lastErr := excelize.CellNameToCoordinates(cmp.Or(last, first))
		i, _ := slices.BinarySearchFunc(rows, top, byNumber)
		for ; firstErr == nil && lastErr == nil && i < len(rows) && rows[i].Number <= bottom; i++ {
			b.completed += max(1, min(right, len(rows[i].Cells))-left+1)
			for column := left - 1; column < min(right, len(rows[i].Cells)); column++ {
				if !yield(&rows[i], column) {
					return
				}
			}
		}
	}
}

// copyDown gives each row of merged cells their value, which only the first has. It does not copy to the right, as a title over a table would be.
func (b *book) copyDown(rows []textfile.Row, cellRange string) {
	first, last, _ := strings.Cut(cellRange, ":")
	left, top, firstErr := excelize.CellNameToCoordinates(first)
	_, bottom, lastErr := excelize.CellNameToCoordinates(last)
	i, found := slices.BinarySearchFunc(rows, top, byNumber)
	if firstErr != nil || lastErr != nil || !found || len(rows[i].Cells) < left {
		return
	}
	for below := i + 1; below < len(rows) && rows[below].Number <= bottom && b.completed <= 2*maxCells; below++ {
		row := &rows[below]
		lacking := max(0, left-len(row.Cells))
		row.Cells = append(row.Cells, make([]string, lacking)...)
		row.Cells[left-1] = rows[i].Cells[left-1]
		b.completed += 1 + lacking
	}
}

func byNumber(row textfile.Row, number int) int { return row.Number - number }

func setHyperlink(row *textfile.Row, column int, url string) {
	if row.Hyperlinks == nil {
		row.Hyperlinks = map[int]string{}
	}
	row.Hyperlinks[column] = url
}

var hyperlinkFormula = regexp.MustCompile(`(?i)^=?HYPERLINK\(\s*"([^"]+)"\s*[,;)]`)

func (b *book) completeCell(row *textfile.Row, column int, cell cellElement) {
	number, err := strconv.ParseFloat(row.Cells[column], 64)
	formula := cell.Formula.Text
	switch match := hyperlinkFormula.FindStringSubmatch(formula); {
	case match != nil:
		setHyperlink(row, column, match[1])
		row.Cells[column] = cmp.Or(row.Cells[column], match[1])
	case formula != "" && row.Cells[column] == "" && (cell.Value == nil || cell.Type != "str"):
		// No spreadsheet has worked out its result, and it must not pass for an empty cell.
		row.Cells[column] = "=" + formula
	case strings.Contains(strings.ToUpper(formula), "HYPERLINK(") && !strings.Contains(row.Cells[column], "://"):
		setHyperlink(row, column, "="+formula) // the cell holds only the label, which must not pass for the URL
	case err == nil && cmp.Or(cell.Type, "n") == "n":
		row.Cells[column] = b.numberText(number, cell.Style)
	}
}

// numberFormat is what matters of a cell's style.
type numberFormat struct {
	isDate bool
	digits int // to which zeros pad it, as the format 000 does for the key 007
}

func (b *book) numberText(number float64, style int) string {
	format, known := b.formats[style]
	if !known {
		format = b.formatOf(style)
		b.formats[style] = format
	}
	if format.isDate && number >= 1 {
		properties := b.WorkBook.WorkbookPr
		if date, err := excelize.ExcelDateToTime(number, properties != nil && properties.Date1904); err == nil {
			return date.Round(time.Second).Format(time.DateTime)
		}
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	return strings.Repeat("0", max(0, format.digits-len(text))) + text
}

// literalInFormat matches the parts of a number's format whose letters stand for no day or year.
var literalInFormat = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

func (b *book) formatOf(styleID int) numberFormat {
	style, err := b.GetStyle(styleID)
	if err != nil {
		return numberFormat{}
	}
	if style.CustomNumFmt == nil {
		id := style.NumFmt // the standard numbers its formats, and those from 27 up are East Asian
		return numberFormat{isDate: 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58}
	}
	code := *style.CustomNumFmt
	if strings.Trim(code, "0") == "" {
		return numberFormat{digits: min(len(code), maxPadding)}
	}
	return numberFormat{isDate: strings.ContainsAny(literalInFormat.ReplaceAllString(code, ""), "dyDY")}
}

// maxPadding is more digits than a spreadsheet keeps of a number.
const maxPadding = 20

// relationships returns the paths and URLs to which a part refers, by their ids.
func (b *book) relationships(part string) (map[string]string, error) {
	text, err := fs.ReadFile(b.parts, path.Join(path.Dir(part), "_rels", path.Base(part)+".rels"))
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err == nil {
		err = xml.Unmarshal(text, &list)
	}
	targets := map[string]string{}
	for _, relationship := range list.Relationship {
		targets[relationship.ID] = relationship.Target
	}
	return targets, err
}

// partPath resolves a path to which xl/workbook.xml refers.
func partPath(target string) string {
	if fromRoot, found := strings.CutPrefix(target, "/"); found {
		return fromRoot
	}
	return path.Join("xl", target)
}
