package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"billet/internal/transfer/rows"
)

// columnField is the name of every column's choice, and its value is one as the API takes it.
const columnField = "column"

// previewColumn is a column of an uploaded file, with the choice of what it holds.
type previewColumn struct {
	rows.Column
	Value   string
	Options []option
}

// PreviewColumns offers each field for each column. What Billet has worked out by itself has
// the empty value, so that it is no choice of the user's, and gives way to one.
func (v transferView) PreviewColumns() (columns []previewColumn) {
	for i, column := range v.Preview.Columns {
		shown := previewColumn{Column: column}
		if column.Heading == "" {
			shown.Heading = "Column " + strconv.Itoa(i+1)
		}
		names := []string{rows.Ignore}
		for _, f := range rows.Fields() {
			names = append(names, f.Name)
		}
		if !slices.Contains(names, column.Field) {
			names = slices.Insert(names, 0, column.Field)
		}
		for _, name := range names {
			value := column.Name + "=" + name
			if slices.Contains(v.Form.values[columnField], value) {
				shown.Value = value
			} else if name == column.Field {
				value = ""
			}
			shown.Options = append(shown.Options, option{value, fieldLabel(name)})
		}
		columns = append(columns, shown)
	}
	return columns
}

// UnshownChoices are those that have no control, because the form was refused before its file was read.
func (v transferView) UnshownChoices() url.Values {
	if v.Preview.Columns != nil || v.Preview.Sheets != nil || v.Kept == "" {
		return nil
	}
	sent := v.Form.values
	return url.Values{columnField: sent[columnField], "sheet": sent["sheet"], "shown_sheet": sent["shown_sheet"]}
}

func fieldLabel(name string) string {
	switch name {
	case "":
		return "Choose…"
	case "url":
		return "Long URL"
	}
	words := strings.NewReplacer("_url", " URL", "_id", " ID", "_", " ", "ios", "iOS", "ipad", "iPad").Replace(name)
	if strings.HasPrefix(words, "iOS") || strings.HasPrefix(words, "iPad") {
		return words
	}
	return strings.ToUpper(words[:1]) + words[1:]
}

// PreviewRows turns the columns' cells into rows, and cuts the long ones.
func (v transferView) PreviewRows() [][]string {
	const longest = 200
	table := make([][]string, len(v.Preview.Columns[0].Cells))
	for _, column := range v.Preview.Columns {
		for i, cell := range column.Cells {
			table[i] = append(table[i], strings.ToValidUTF8(cell[:min(len(cell), longest)], "\uFFFD"))
		}
	}
	return table
}
