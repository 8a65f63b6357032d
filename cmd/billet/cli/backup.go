package cli

import (
	"context"
	"fmt"

	"billet/cmd/billet/app"
)

type backupCmd struct {
	File string      `arg:"" help:"The file to write. One that exists is replaced once the backup is whole."`
	Data app.DataDir `embed:""`
}

func (c backupCmd) Run(ctx context.Context, t terminal) error {
	hasToken, err := c.Data.Backup(ctx, c.File)
	if err == nil && c.Data.HasCertificates() {
		fmt.Fprintln(t.err, "The certificates are left out. After a restore, billet serve gets new ones.")
	}
	if !hasToken {
		return t.done(err, "Wrote %s. It has no admin token, since the folder has none.", c.File)
	}
	return t.done(err, "Wrote %s. It holds the admin token, so keep it private.", c.File)
}

type restoreCmd struct {
	File string      `arg:"" help:"A file that billet backup wrote."`
	Data app.DataDir `embed:""`
}

func (c restoreCmd) Run(ctx context.Context, t terminal) error {
	hasToken, err := c.Data.Restore(ctx, c.File)
	if !hasToken {
		return t.done(err, "Restored %s. The backup had no admin token, so billet serve will make one unless it is given one.", c.Data.Path)
	}
	return t.done(err, "Restored %s, with its admin token.", c.Data.Path)
}
