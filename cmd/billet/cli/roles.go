package cli

import (
	"context"

	"billet/cmd/billet/app"
)

// The flags of these commands are the fields of the embedded types, which also do the work.
type (
	migrateCmd    struct{ app.Migrate }
	ticketCmd     struct{ app.Ticket }
	creatorCmd    struct{ app.Creator }
	redirectorCmd struct{ app.Redirector }
)

func (c migrateCmd) Run(ctx context.Context, t terminal) error    { return c.Start(ctx, t.out, t.err) }
func (c ticketCmd) Run(ctx context.Context, t terminal) error     { return c.Start(ctx, t.err) }
func (c creatorCmd) Run(ctx context.Context, t terminal) error    { return c.Start(ctx, t.err) }
func (c redirectorCmd) Run(ctx context.Context, t terminal) error { return c.Start(ctx, t.err) }
