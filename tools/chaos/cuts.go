package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"billet/internal/backoff"
	"billet/test/testbed"
)

// runCuts tries the faults of the network, in a namespace that it makes for them.
func (p plan) runCuts(ctx context.Context, bed *testbed.Bed, out io.Writer) error {
	if !testbed.InNewNamespace() {
		flags := os.Args[1 : len(os.Args)-flag.NArg()]
		return bed.RunInNewNamespace(slices.Concat(flags, []string{"cuts"})...)
	}
	network, err := bed.Network()
	if err != nil {
		return err
	}
	return p.run(ctx, bed, out, func(v *victim) []fault { return v.networkFaults(network) })
}

func (v *victim) networkFaults(network *testbed.Network) []fault {
	nodes := v.Cassandra.Addresses()
	// A cut lasts twice as long as other faults, since each side needs time to notice it.
	lasting := func(cut func() error) func() error {
		return func() error {
			if err := cut(); err != nil {
				return err
			}
			return errors.Join(v.wait(2), network.Mend())
		}
	}
	return []fault{
		v.noFault(),
		{name: "cut a Cassandra node off from the others", must: singleFault, do: lasting(func() error { return network.Isolate(v.Cassandra, 0) })},
		{name: "cut a redirector off from every Cassandra node", must: requirement{redirects: 0.99, writes: true}, do: lasting(func() error {
			return network.Cut(v.Redirectors[0].Process, nodes...)
		})},
		{name: "cut a redirector off from a quorum", must: requirement{redirects: 0.99, writes: true}, do: lasting(func() error {
			// The node that it still reaches must be cut off too, or would fetch the others' answers for it.
			return errors.Join(network.Cut(v.Redirectors[0].Process, nodes[1:]...), network.Isolate(v.Cassandra, 0))
		})},
		v.cutInMidWrite(network),
	}
}

// cutInMidWrite loses the answers to a busy creator's writes, so that it cannot know which took effect.
func (v *victim) cutInMidWrite(network *testbed.Network) fault {
	const failedTransactions = `billet_cassandra_query_errors_total{kind="transaction"}`
	creator, nodes, ctx := v.Creators[0], v.Cassandra.Addresses(), v.traffic.ctx
	var before float64
	return fault{
		name: "cut a creator off in mid-write", must: singleFault,
		do: func() (err error) {
			if before, err = creator.Metric(failedTransactions); err != nil {
				return err
			}
			defer v.traffic.burst()()
			return errors.Join(
				backoff.Sleep(ctx, 2*time.Second), network.CutAnswers(creator.Process, nodes...),
				backoff.Sleep(ctx, time.Second), network.Cut(creator.Process, nodes...),
				v.wait(2), network.Mend())
		},
		proof: func() (string, error) {
			after, err := creator.Metric(failedTransactions)
			if err == nil && after == before {
				err = errors.New("the creator had no transaction under way when it was cut off")
			}
			return fmt.Sprintf("The creator that was cut off had no answer to %.0f attempts at a transaction.", after-before), err
		},
	}
}
