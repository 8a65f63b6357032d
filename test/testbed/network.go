package testbed

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Network cuts connections between the processes of a bed, with a firewall in a network
// namespace of their own. They all share loopback, so the firewall tells them apart by
// their Unix groups: each process gets one, which marks the connections that it opens.
type Network struct {
	bed *Bed
	nft string
}

// The groups begin far above those that a system has, and are more than a bed has processes.
const firstGroup, groupCount = 1_000_000, 200

// InNewNamespace reports whether this program has a network namespace in which nothing has been set up yet.
func InNewNamespace() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 })
}

// RunInNewNamespace runs this program again with args, where InNewNamespace is true.
func (b *Bed) RunInNewNamespace(args ...string) error {
	if os.Geteuid() != 0 {
		return errors.New("cutting the network needs root on Linux, to make a network namespace")
	}
	// Nothing can be fetched from inside.
	_, binaryErr := b.Binary()
	_, cassandraErr := b.Cassandra(CassandraOptions{})
	_, mysqlErr := b.MySQL()
	self, err := os.Executable()
	if err := errors.Join(binaryErr, cassandraErr, mysqlErr, err); err != nil {
		return err
	}
	cmd := exec.CommandContext(b.ctx, "unshare", append([]string{"--net", self}, args...)...)
	// It must get the chance to stop its servers.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// Network sets up a new namespace. It applies to the processes that are prepared from now on.
func (b *Bed) Network() (*Network, error) {
	if !InNewNamespace() {
		return nil, errors.New("the firewall is only changed in a new network namespace")
	}
	ip, ipErr := Find("ip")
	nft, nftErr := Find("nft")
	if err := errors.Join(ipErr, nftErr); err != nil {
		return nil, err
	}
	if _, err := b.Output(ip, "link", "set", "lo", "up"); err != nil {
		return nil, err
	}
	b.givesGroups = true
	var marks []string
	for group := firstGroup; group < firstGroup+groupCount; group++ {
		marks = append(marks, fmt.Sprint(group, " : ", group))
	}
	n := &Network{bed: b, nft: nft}
	return n, n.apply("add table ip testbed",
		"add chain ip testbed opened { type filter hook output priority 0; }",
		"add rule ip testbed opened ct state new ct mark set meta skgid map { "+strings.Join(marks, ", ")+" }",
		"add chain ip testbed cuts { type filter hook input priority 0; }")
}

func (n *Network) apply(commands ...string) error {
	_, err := n.bed.Output(n.nft, strings.Join(commands, "; "))
	return err
}

// Cut silently drops every packet of the client's connections to the addresses, old and new.
func (n *Network) Cut(client *Process, addresses ...string) error {
	return n.drop(client, addresses, "")
}

// CutAnswers is like Cut, but lets what the client sends arrive.
func (n *Network) CutAnswers(client *Process, addresses ...string) error {
	return n.drop(client, addresses, "ct direction reply")
}

func (n *Network) drop(client *Process, addresses []string, condition string) error {
	var rules []string
	for _, address := range addresses {
		host, port, _ := strings.Cut(address, ":")
		rules = append(rules, fmt.Sprintf("add rule ip testbed cuts meta l4proto tcp ct mark %d ct original ip daddr %s ct original proto-dst %s %s drop",
			client.group, host, port, condition))
	}
	return n.apply(rules...)
}

// Isolate cuts a node off from the rest of its ring. Its clients still reach it.
func (n *Network) Isolate(ring *Cassandra, node int) (err error) {
	peerAddresses := strings.Split(ring.addresses(ring.gossipPort), ",")
	for peer := range ring.Nodes {
		if peer != node {
			err = errors.Join(err, n.Cut(ring.Nodes[node], peerAddresses[peer]), n.Cut(ring.Nodes[peer], peerAddresses[node]))
		}
	}
	return err
}

// Mend undoes every cut.
func (n *Network) Mend() error { return n.apply("flush chain ip testbed cuts") }
