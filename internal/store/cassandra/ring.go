package cassandra

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/gocql/gocql"
	"github.com/twmb/murmur3"

	"billet/internal/link"
)

// A token is the hash of a partition's key. Each node of a datacenter has some tokens,
// which together form a ring. A partition's replicas are the nodes that follow its token.
type token int64

// tokenOf hashes a partition's key as the default partitioner does. Cassandra's Murmur3
// departs from the standard for some bytes above 127, so a key with accents may get a
// wrong token. Its query then takes one more hop, and is still answered rightly.
func tokenOf(partitionKey []byte) token {
	hash, _ := murmur3.Sum128(partitionKey)
	return token(hash)
}

// linkToken hashes the key of a partition of two columns, in which each has a length before it and a zero after.
func linkToken(ref link.Ref) token {
	var key []byte
	for _, column := range []string{ref.Domain, ref.Key} {
		key = append(append(binary.BigEndian.AppendUint16(key, uint16(len(column))), column...), 0)
	}
	return tokenOf(key)
}

// These are keys of a context, by which a query tells the host policy where to send it.
// gocql could work a token out itself, but would first ask one fixed node about the statement.
type (
	tokenKey      struct{}
	onlyNodeKey   struct{}
	datacenterKey struct{}
)

func toReplicasOf(ctx context.Context, t token) context.Context {
	return context.WithValue(ctx, tokenKey{}, t)
}

func toNode(ctx context.Context, node *gocql.HostInfo) context.Context {
	return context.WithValue(ctx, onlyNodeKey{}, node)
}

func toDatacenter(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, datacenterKey{}, name)
}

// ringNode is what placing replicas needs to know of a node.
type ringNode struct {
	id, rack string
	tokens   []string
}

// ring says which nodes of one datacenter hold each range of tokens. It is sorted.
type ring []tokenRange

type tokenRange struct {
	last     token
	replicas []string // host ids
}

// newRing places replicas as NetworkTopologyStrategy does. It returns nil if every
// node holds everything, or if the tokens are not those of the default partitioner.
func newRing(nodes []ringNode, replicas int) ring {
	if replicas == 0 || len(nodes) <= replicas {
		return nil
	}
	type position struct {
		token token
		ringNode
	}
	var positions []position
	racks := map[string]bool{}
	for _, node := range nodes {
		racks[node.rack] = true
		for _, text := range node.tokens {
			number, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return nil
			}
			positions = append(positions, position{token(number), node})
		}
	}
	slices.SortFunc(positions, func(a, b position) int { return cmp.Compare(a.token, b.token) })

	result := make(ring, len(positions))
	for i := range positions {
		// A rack gets a second replica only if there are fewer racks than replicas.
		repeatsLeft, usedRacks := replicas-len(racks), map[string]bool{}
		var chosen []string
		for step := 0; step < len(positions) && len(chosen) < replicas; step++ {
			node := positions[(i+step)%len(positions)]
			if slices.Contains(chosen, node.id) || usedRacks[node.rack] && repeatsLeft <= 0 {
				continue
			}
			if usedRacks[node.rack] {
				repeatsLeft--
			}
			chosen, usedRacks[node.rack] = append(chosen, node.id), true
		}
		result[i] = tokenRange{positions[i].token, chosen}
	}
	return result
}

func (r ring) replicasOf(t token) []string {
	if len(r) == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(r, t, func(tokens tokenRange, t token) int { return cmp.Compare(tokens.last, t) })
	return r[i%len(r)].replicas
}
