package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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
	Host       string `arg:"" help:"A host, which covers its subdomains; or a URL, to block all that starts with its path. - reads a list or a hosts file from standard input."`
	PathPrefix string `placeholder:"PATH" help:"Block only the targets whose path starts with this."`
	Reason     string `help:"A note for other admins."`
	Remote     remote `embed:""`
}

func (c blocksAddCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	if c.Host == "-" {
		return c.addList(ctx, t, api)
	}
	block, err := c.add(ctx, api, c.Host)
	if err != nil {
		return err
	}
	return printBlocks(t, c.Remote, block)
}

func (c blocksAddCmd) add(ctx context.Context, api *client.Client, hostOrURL string) (client.Block, error) {
	host, path, err := splitBlock(hostOrURL, c.PathPrefix)
	if err != nil {
		return client.Block{}, fmt.Errorf("%w: %w", errBlockArgument, err)
	}
	return api.AddBlock(ctx, client.BlockRequest{Host: host, PathPrefix: path, Reason: c.Reason})
}

// splitBlock splits a URL into a host and a path. Anything else is taken for the host, for the server to check.
func splitBlock(hostOrURL, pathPrefix string) (host, path string, err error) {
	target, err := link.Schemes{}.Target(hostOrURL)
	isURL := err == nil && strings.Contains(hostOrURL, "/")
	if !isURL {
		return hostOrURL, pathPrefix, nil
	}
	if pathPrefix != "" {
		return "", "", errors.New("give the path in the URL or in --path-prefix, not both")
	}
	if strings.Contains(target, "#") {
		return "", "", errors.New("a block cannot hold a fragment, which no server sees; without it, this URL may cover far more")
	}
	parts := link.Split(target)
	return parts.Host, parts.Path, nil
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
	Block  string `arg:"" name:"id" help:"The block's id, or the host or URL that it blocks."`
	Remote remote `embed:""`
}

var blockID = regexp.MustCompile(`^[0-9a-f]{16}$`)

func (c blocksRemoveCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	id := c.Block
	if !blockID.MatchString(id) {
		if id, err = c.findID(ctx, api); err != nil {
			return err
		}
	}
	return t.done(api.RemoveBlock(ctx, id), "Lifted the block %s.", c.Block)
}

// findID finds the block of exactly this host and path. Failing that, it names the blocks that may have been meant.
func (c blocksRemoveCmd) findID(ctx context.Context, api *client.Client) (string, error) {
	host, path, err := splitBlock(c.Block, "")
	if err != nil {
		return "", err
	}
	if host, err = link.CheckHost("host", host); err != nil {
		return "", err
	}
	if path == "/" {
		path = ""
	}
	blocks, err := api.Blocks(ctx)
	if err != nil {
		return "", err
	}
	id := link.Block{Host: host, PathPrefix: path}.Name()
	var related []string
	for _, b := range blocks {
		if b.ID == id {
			return id, nil
		}
		if link.Covers(b.Host, host) {
			related = append(related, b.Host+b.PathPrefix)
		}
	}
	if related != nil {
		return "", fmt.Errorf("there is no such block, but there is one of %.300s", strings.Join(related, ", and of "))
	}
	return "", errors.New("there is no such block")
}
