package cli

import (
	"context"
	"errors"
	"strings"

	"billet/client"
	"billet/internal/link"
)

type blocksCmd struct {
	Add    blocksAddCmd    `cmd:"" help:"Refuse new links to a host or path, and stop those that exist."`
	List   blocksListCmd   `cmd:"" help:"List the blocks."`
	Remove blocksRemoveCmd `cmd:"" help:"Lift a block."`
}

func printBlocks(t terminal, r remote, blocks ...client.Block) error {
	header := []string{"ID", "HOST", "PATH PREFIX", "REASON", "ADDED", "BY"}
	return printList(t, r, blocks, header, func(b client.Block) []string {
		return []string{b.ID, b.Host, b.PathPrefix, clip(b.Reason, 50), when(&b.CreatedAt), b.CreatedBy}
	})
}

type blocksAddCmd struct {
	Host       string `arg:"" help:"A host, which covers its subdomains; or a URL, to block all that starts with its path."`
	PathPrefix string `placeholder:"PATH" help:"Block only the targets whose path starts with this."`
	Reason     string `help:"A note for other admins."`
	Remote     remote `embed:""`
}

func (c blocksAddCmd) Run(ctx context.Context, t terminal) error {
	req, err := c.request()
	if err != nil {
		return err
	}
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	block, err := api.AddBlock(ctx, req)
	if err != nil {
		return err
	}
	return printBlocks(t, c.Remote, block)
}

// request splits the argument into a host and a path, if it is a URL. Anything else
// is sent as the host, for the server to check.
func (c blocksAddCmd) request() (client.BlockRequest, error) {
	target, err := link.Schemes{}.Target(c.Host)
	isURL := err == nil && strings.Contains(c.Host, "/")
	if !isURL {
		return client.BlockRequest{Host: c.Host, PathPrefix: c.PathPrefix, Reason: c.Reason}, nil
	}
	if c.PathPrefix != "" {
		return client.BlockRequest{}, errors.New("give the path in the URL or in --path-prefix, not both")
	}
	if strings.Contains(target, "#") {
		return client.BlockRequest{}, errors.New("a block cannot hold a fragment, which no server sees; without it, this URL may cover far more")
	}
	parts := link.Split(target)
	return client.BlockRequest{Host: parts.Host, PathPrefix: parts.Path, Reason: c.Reason}, nil
}

type blocksListCmd struct {
	Remote remote `embed:""`
}

func (c blocksListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	blocks, err := api.Blocks(ctx)
	if err != nil {
		return err
	}
	return printBlocks(t, c.Remote, blocks...)
}

type blocksRemoveCmd struct {
	ID     string `arg:"" name:"id" help:"The block's id."`
	Remote remote `embed:""`
}

func (c blocksRemoveCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	err = api.RemoveBlock(ctx, c.ID)
	return t.done(err, "Lifted the block %s.", c.ID)
}
