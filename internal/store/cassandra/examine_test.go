package cassandra

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gocql/gocql"
)

// The test on a real server has only one node.
func TestWhatIsWrongAmongSeveralNodesIsNamed(t *testing.T) {
	three := []nodeSurvey{{address: "a", datacenter: "dc1", isSynced: true}, {address: "b", datacenter: "dc1", isSynced: true}, {address: "c", datacenter: "dc1", isSynced: true}}
	down := errors.New("no connection")
	withDown := append([]nodeSurvey{{address: "d", datacenter: "dc2", err: down, commitLogErr: down}}, three...)
	withBehind := append([]nodeSurvey{{address: "d", schemaID: gocql.UUID{1}}}, three...)
	for want, got := range map[string]string{
		"ok replication dc1":                                         fmt.Sprint(checkReplication(Replication{"dc1": 3}, three)),
		"ok replication the cluster":                                 fmt.Sprint(checkReplication(Replication{"replication_factor": 3}, three)),
		"wrong replication dc1 has a replication factor of 2":        fmt.Sprint(checkReplication(Replication{"dc1": 2}, three)),
		"wrong replication SimpleStrategy":                           fmt.Sprint(checkReplication(Replication{"replication_factor": 3}, withDown)),
		"wrong cassandra there is no answer from d;":                 fmt.Sprint(checkNodes(withDown)),
		"ok commit log":                                              fmt.Sprint(checkCommitLogs(three)),
		"unchecked commit log commitlog_sync cannot be read from d:": fmt.Sprint(checkCommitLogs(withDown)),
		"wrong schema d and a, b, c have different":                  fmt.Sprint(checkSchema("billet", nil, withBehind)),
		"unchecked schema":                                           fmt.Sprint(checkSchema("billet", down, withDown)),
	} {
		if !strings.HasPrefix(strings.TrimLeft(got, "[{"), want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
