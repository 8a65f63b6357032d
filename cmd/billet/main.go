// Billet is a URL shortener. See "billet --help".
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"billet/cmd/billet/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts an ordered shutdown; a second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
