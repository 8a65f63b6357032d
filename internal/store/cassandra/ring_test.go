package cassandra

import (
	"fmt"
	"testing"
)

func TestReplicasFollowTheTokenAndSpreadOverRacks(t *testing.T) {
	nodes := func(racks string) (all []ringNode) {
		for i, rack := range racks {
			all = append(all, ringNode{id: fmt.Sprint("n", i), rack: string(rack), tokens: []string{fmt.Sprint(100 * i), fmt.Sprint(100*i + 10)}})
		}
		return all
	}
	for _, c := range []struct {
		racks string
		token token
		want  string
	}{
		{"aaaaa", 100, "[n1 n2 n3]"},
		{"aaaaa", 111, "[n2 n3 n4]"},
		{"aaaaa", 305, "[n3 n4 n0]"},
		{"aaaaa", 411, "[n0 n1 n2]"},
		{"aabbc", -5, "[n0 n2 n4]"},
		{"aaaab", -5, "[n0 n1 n4]"},
		{"aaa", 0, "[]"}, // every node has everything
	} {
		if got := fmt.Sprint(newRing(nodes(c.racks), 3).replicasOf(c.token)); got != c.want {
			t.Errorf("racks %s, token %d: got %s, want %s", c.racks, c.token, got, c.want)
		}
	}
}
