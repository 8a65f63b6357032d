package cli

import (
	"context"
	"errors"

	"billet/client"
)

type exportCmd struct {
	Format string `enum:"jsonl,csv" default:"jsonl" help:"jsonl, which loses nothing, or csv for a spreadsheet."`
	Owner  string `help:"Only this owner's links (admins)."`
	Part   string `placeholder:"N/M" help:"Only the Nth of M equal parts of everything, so that a large export can be run side by side and resumed (admins)."`
	Remote remote `embed:""`
}

func (c exportCmd) Run(ctx context.Context, t terminal) error {
	if c.Remote.JSON && c.Format == "csv" {
		return errors.New("--json cannot go with --format csv")
	}
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	return api.Export(ctx, t.out, client.ExportOptions{Format: c.Format, Owner: c.Owner, Part: c.Part})
}
