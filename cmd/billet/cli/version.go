package cli

import (
	"fmt"

	"billet/cmd/billet/app"
	"billet/schema"
)

type versionCmd struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func (c versionCmd) Run(t terminal) error {
	b := app.Build()
	if c.JSON {
		return printJSON(t.out, b)
	}
	_, err := fmt.Fprintf(t.out, "billet %s\ncommit %s, built with %s\nschemas: Cassandra %d, MySQL %d, SQLite %d\n",
		b.Version, b.Commit, b.Go, b.Schemas[schema.Cassandra], b.Schemas[schema.MySQL], b.Schemas[schema.SQLite])
	return err
}
