package cli

import (
	"context"

	"github.com/dustin/go-humanize"

	"billet/client"
)

type missedKeysCmd struct {
	Domain string `placeholder:"HOST" help:"Only the keys on this domain."`
	Limit  int    `default:"100" help:"The most keys to list, up to 1000."`
	Remote remote `embed:""`
}

func (c missedKeysCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	keys, err := api.MissedKeys(ctx, c.Domain, c.Limit)
	if err != nil {
		return err
	}
	return printList(t, c.Remote, keys, []string{"VISITS", "KEY", "SHORT URL"}, func(k client.MissedKey) []string {
		return []string{humanize.Comma(k.Visits), k.Key, k.ShortURL}
	})
}
