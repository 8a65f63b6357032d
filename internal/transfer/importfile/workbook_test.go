package importfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

const firstSheet = "Sheet1"

// workbookOf returns a file whose first sheet has the rows, after edit has had its way.
func workbookOf(t *testing.T, rows [][]any, edit func(*excelize.File) error) string {
	t.Helper()
	file := excelize.NewFile()
	var err error
	for i, row := range rows {
		first, _ := excelize.CoordinatesToCellName(1, i+1)
		err = errors.Join(err, file.SetSheetRow(firstSheet, first, &row))
	}
	var saved bytes.Buffer
	if err = errors.Join(err, edit(file), file.Write(&saved)); err != nil {
		t.Fatal(err)
	}
	return saved.String()
}

func format(file *excelize.File, cell, code string) error {
	style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &code})
	return errors.Join(err, file.SetCellStyle(firstSheet, cell, cell, style))
}

func TestAWorkbookIsReadByWhatItsCellsHold(t *testing.T) {
	ends := time.Date(2033, time.April, 3, 9, 30, 0, 0, time.UTC)
	for _, from1904 := range []bool{false, true} {
		file := workbookOf(t, nil, func(f *excelize.File) error {
			err := f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})
			for cell, row := range map[string][]any{
				"A1": {"Spring links"},
				"A3": {"Key", "Long\nURL", "Title", "Expires", "Clicks"},
				"A4": {123456789012, "Open", "Sale", ends, 1200},
				"A5": {7, "", "", ends},
				"A7": {"c", "https://c.test/new"},
				"A8": {"", "https://d.test/"},
			} {
				err = errors.Join(err, f.SetSheetRow(firstSheet, cell, &row))
			}
			return errors.Join(err, format(f, "A5", "000"), format(f, "D5", "d/m"), format(f, "E4", `#,##0 "a day"`),
				f.SetCellHyperLink(firstSheet, "B4", "https://a.test/?x=1&y=2", "External"),
				f.SetCellHyperLink(firstSheet, "C4", "https://a.test/", "External"),
				f.SetCellFormula(firstSheet, "B5", `HYPERLINK("https://b.test/#top","Open")`),
				f.SetCellHyperLink(firstSheet, "B7", "https://c.test/old", "External"),
				f.SetCellFormula(firstSheet, "D8", "TODAY()"))
		})
		expectRead(t, Options{}, file,
			"123456789012 > https://a.test/?x=1&y=2 title=Sale expires=2033-04-03T09:30:00Z clicks=1200",
			"007 > https://b.test/#top expires=2033-04-03T09:30:00Z",
			`line 7: url: the cell shows "https://c.test/new" but is a hyperlink to "https://c.test/old"…`,
			`line 8: expires_at: "=TODAY()" is not a date…`)
	}
}

func TestAWorkbooksHyperlinksAndDatesRaiseQuestionsToo(t *testing.T) {
	file := workbookOf(t, [][]any{{"Page", "Checked"}, {"Sale", time.Now()}}, func(f *excelize.File) error {
		return f.SetCellHyperLink(firstSheet, "A2", "https://a.test/", "External")
	})
	expectRead(t, Options{}, file, `stop: column: no column is named url, long url, target or destination; "Page" holds URLs; "Checked" holds dates…`)
	expectRead(t, choosing(t, "Page=url", "Checked=ignore"), file, " > https://a.test/")
}

func TestNoSheetOfLinksIsLeftOutUnasked(t *testing.T) {
	withSecondSheet := func(firstCell string) string {
		return workbookOf(t, [][]any{{firstCell}}, func(f *excelize.File) error {
			_, err := f.NewSheet("Links")
			return errors.Join(err, f.SetCellValue("Links", "A1", "https://b.test/"))
		})
	}
	expectRead(t, Options{}, withSecondSheet("Read me"), " > https://b.test/")
	both := withSecondSheet("https://a.test/")
	expectRead(t, Options{}, both, `stop: sheet: 2 of the workbook's sheets hold URLs; choose one of ["Sheet1" "Links"]`)
	expectRead(t, Options{Sheet: "links"}, both, " > https://b.test/")
	expectRead(t, Options{Sheet: "Other"}, both, `stop: sheet: "Other" is none of the workbook's sheets…`)
	expectRead(t, Options{Sheet: "Links"}, "url\na.test\n", "stop: sheet: is only for a workbook…")
}

func TestAWorkbookOverTheLimitIsRefusedBeforeItIsUnpacked(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	// The part has no bytes, so unpacking it would fail in another way.
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 128<<20 + 1})
	if err = errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	expectRead(t, Options{}, file.String(), "stop: file: the workbook is over the limit of 128 MiB when it is unpacked…")
}

func TestWhatAWorkbookOnlyShowsIsNotTakenForWhatItHolds(t *testing.T) {
	file := workbookOf(t, [][]any{
		{"Key", "URL", "Expires"}, {"a", "www.a.test/docs", "2033-01-01"}, {"b", "www.b.test/new"}, {"c", "https://c.test/"}, {"d", "d.test"}, {"e", "e.test"},
	}, func(f *excelize.File) error {
		shared := excelize.FormulaOpts{Type: new(excelize.STCellFormulaTypeShared), Ref: new("B5:B6")}
		return errors.Join(f.MergeCell(firstSheet, "C2", "C4"),
			f.SetCellHyperLink(firstSheet, "B2", "https://a.test/docs/start", "External"),
			f.SetCellHyperLink(firstSheet, "B3", "https://b.test/old", "External"),
			f.SetCellFormula(firstSheet, "B5", `HYPERLINK("https://d.test/?id="&A5,"d.test")`, shared))
	})
	expectRead(t, Options{}, file,
		"a > https://a.test/docs/start expires=2033-01-01T00:00:00Z", `line 3: url: the cell shows "www.b.test/new" but…`, "c > https://c.test/ expires=2033-01-01T00:00:00Z",
		"line 5: url: the cell's URL comes from the formula…", "line 6: url: the cell's URL comes from the formula…")
}
