package cli

import (
	"context"
	"fmt"

	"billet/client"
)

type domainsCmd struct {
	Add    domainsAddCmd    `cmd:"" help:"Give a host keys of its own, or bring a removed one back."`
	List   domainsListCmd   `cmd:"" help:"List the added domains."`
	Remove domainsRemoveCmd `cmd:"" help:"Make a domain's links answer 410."`
}

func printDomains(t terminal, r remote, domains ...client.Domain) error {
	return printList(t, r, domains, []string{"HOST", "ADDED", "BY"}, func(d client.Domain) []string {
		return []string{d.Host, when(&d.CreatedAt), d.CreatedBy}
	})
}

type domainsAddCmd struct {
	Host   string `arg:"" help:"Such as go.example.com."`
	Remote remote `embed:""`
}

func (c domainsAddCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	domain, err := api.AddDomain(ctx, c.Host)
	if err != nil {
		return err
	}
	if domain.Warning != "" {
		fmt.Fprintf(t.err, "billet: warning: %s\n", printable(domain.Warning))
	}
	return printDomains(t, c.Remote, domain)
}

type domainsListCmd struct {
	Remote remote `embed:""`
}

func (c domainsListCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	domains, err := api.Domains(ctx)
	if err != nil {
		return err
	}
	return printDomains(t, c.Remote, domains...)
}

type domainsRemoveCmd struct {
	Host   string `arg:"" help:"The domain's host."`
	Remote remote `embed:""`
}

func (c domainsRemoveCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	err = api.RemoveDomain(ctx, c.Host)
	return t.done(err, "Removed %s. Adding it again brings its links back.", c.Host)
}
