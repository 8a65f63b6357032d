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
	build := app.Build()
	if c.JSON {
		return printJSON(t.out, build)
	}
	_, err := fmt.Fprintf(t.out, "billet %s\ncommit %s, built with %s\nschemas: Cassandra %d, MySQL %d, SQLite %d\n",
		build.Version, build.Commit, build.Go,
		build.Schemas[schema.Cassandra], build.Schemas[schema.MySQL], build.Schemas[schema.SQLite])
	return err
}
