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

func printJSON[T any](w io.Writer, values ...T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, v := range values {
		if err := encoder.Encode(v); err != nil {
			return err
		}
	}
	return nil
}

// printList prints values as JSON, or as a table under the header.
func printList[T any](t terminal, r remote, values []T, header []string, cells func(T) []string) error {
	if r.JSON {
		return printJSON(t.out, values...)
	}
	if len(values) == 0 {
		fmt.Fprintln(t.err, "None found.")
		return nil
	}
	rows := [][]string{header}
	for _, v := range values {
		rows = append(rows, cells(v))
	}
	return printTable(t.out, rows)
}

func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = printable(cell); cell == "" {
				row[i] = "-"
			}
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// printable spells out the characters with which users' text could break a
// table, or command a terminal.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

func when(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04 MST")
}

// done says that a command with no result has worked, unless err says otherwise.
func (t terminal) done(err error, format, name string) error {
	if err == nil {
		fmt.Fprintf(t.err, format+"\n", printable(name))
	}
	return err
}
