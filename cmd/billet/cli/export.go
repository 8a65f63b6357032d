package cli

import (
	"cmp"
	"context"
	"errors"

	"billet/client"
)

type exportCmd struct {
	Format string     `enum:"jsonl,csv" default:"jsonl" help:"jsonl, which loses nothing, or csv for a spreadsheet."`
	Filter filterArgs `embed:"" group:"Which links"`
	Part   string     `placeholder:"N/M" help:"Only the Nth of M equal parts of everything, so that a large export can be run side by side and resumed (admins)."`
	Remote remote     `embed:""`
}

func (c exportCmd) Run(ctx context.Context, t terminal) error {
	if c.Remote.JSON && c.Format == "csv" {
		return errors.New("--json cannot go with --format csv")
	}
	// An empty --owner is the same as none.
	if c.Filter.Owner != nil && *c.Filter.Owner == "" {
		c.Filter.Owner = nil
	}
	filter, filterErr := c.Filter.filter()
	api, err := c.Remote.client()
	if err := cmp.Or(filterErr, err); err != nil {
		return err
	}
	return api.Export(ctx, t.out, client.ExportOptions{Format: c.Format, Filter: &filter, Part: c.Part})
}
