package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// printJSON prints each value on a line of its own.
func printJSON[T any](w io.Writer, values ...T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// printList prints values as a table, with the row that cells returns for each.
// With --json it prints the values themselves.
func printList[T any](t terminal, r remote, values []T, header []string, cells func(T) []string) error {
	if r.JSON {
		return printJSON(t.out, values...)
	}
	if len(values) == 0 {
		fmt.Fprintln(t.err, "None found.")
		return nil
	}
	rows := [][]string{header}
	for _, value := range values {
		rows = append(rows, cells(value))
	}
	return printTable(t.out, rows)
}

// printTable aligns the rows' cells in columns, and shows an empty cell as a dash.
func printTable(w io.Writer, rows [][]string) error {
	const columnGap = 2
	table := tabwriter.NewWriter(w, 0, 0, columnGap, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cell == "" {
				cell = "-"
			}
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable replaces control characters with escapes such as \x1b. Without it, a
// title that one user wrote could break another's table, or control their terminal.
func printable(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// clip shortens text to at most width characters, and marks the cut with an ellipsis.
func clip(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	return string(runes[:width-1]) + "…"
}

// when formats a time in this machine's zone. It returns "" for nil.
func when(t *time.Time) string {
	if t == nil || t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04 MST")
}

// done ends a command that has no result to print, and returns err. If err is nil, it
// first prints a confirmation: format, with name for its one %s.
func (t terminal) done(err error, format, name string) error {
	if err == nil {
		fmt.Fprintf(t.err, format+"\n", printable(name))
	}
	return err
}
