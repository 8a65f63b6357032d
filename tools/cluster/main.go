// Cluster runs a whole Billet cluster on this machine, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"billet/test/testbed"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	bed, err := testbed.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bed.Close()) }()
	s, err := bed.Cluster(testbed.ClusterOptions{Nodes: 3, Balanced: true})
	var prometheus *testbed.Prometheus
	if err == nil {
		prometheus, err = bed.Prometheus(s, 15*time.Second, 1)
	}
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nPROCESS\tPID\tADDRESS\tMETRICS")
	for i, host := range s.Cassandra.Addresses() {
		fmt.Fprintf(table, "%s\t%d\t%s\t\n", s.Cassandra.Nodes[i].Name, s.Cassandra.Nodes[i].PID(), host)
	}
	for _, m := range s.MySQL {
		fmt.Fprintf(table, "%s\t%d\t%s\t\n", m.Name, m.PID(), m.Address)
	}
	for _, role := range [][]*testbed.Billet{s.Tickets, s.Creators, s.Redirectors} {
		for _, p := range role {
			fmt.Fprintf(table, "%s\t%d\t%s\t%s/metrics\n", p.Name, p.PID(), p.Ticket+p.API+p.Public, p.Ops)
		}
	}
	fmt.Fprintf(table, "%s\t%d\t%s\t%s/metrics\n", s.Balancer.Name, s.Balancer.PID(), s.Balancer.Public, s.Balancer.Metrics)
	fmt.Fprintf(table, "%s\t%d\t%s\t\n", prometheus.Name, prometheus.PID(), prometheus.URL)
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Printf(`
Make a link, in another terminal:

  export BILLET_SERVER=%s BILLET_TOKEN=%s
  go run ./cmd/billet shorten https://example.com/hello

Or sign in with that token at %[1]s/-/, and watch the alerts at %[4]s/alerts

Logs are in %[3]s/PROCESS/output.log. Ctrl-C stops everything and erases its data.
`, s.Balancer.API, s.Token, bed.Dir, prometheus.URL)
	<-ctx.Done()
	return nil
}
