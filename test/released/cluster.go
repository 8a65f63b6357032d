package released

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"billet/schema"
	"billet/test/testbed"
)

// CassandraFile holds a CassandraRow on each line.
const CassandraFile = "cassandra.jsonl"

// MySQLFile holds the rows of a ticket server, counted from 0, as one INSERT on each line.
func MySQLFile(server int) string { return fmt.Sprintf("mysql-%d.sql", server+1) }

// CassandraRow is one row of a table, as SELECT JSON gives it.
type CassandraRow struct {
	Table string `json:"table"`
	// Timestamp is the write's. It is data too: in the click tables Billet chooses
	// it, and a row that was loaded with today's would hide every later write.
	Timestamp int64                      `json:"timestamp,omitempty"`
	TTL       int64                      `json:"ttl,omitempty"`
	Columns   map[string]json.RawMessage `json:"columns"`
}

// Databases is a keyspace, and a database of the same name on each MySQL server.
type Databases struct {
	Cassandra *testbed.Cassandra
	MySQL     []*testbed.MySQL
	Name      string
}

func (d Databases) cassandraFlags() []string {
	return []string{"--cassandra", d.Cassandra.Hosts(), "--keyspace", d.Name}
}

func (d Databases) mysqlFlags() []string {
	var flags []string
	for _, server := range d.MySQL {
		flags = append(flags, "--mysql", server.DSN(d.Name))
	}
	return flags
}

// RestoreCluster creates the release's schemas in new databases, and loads its rows.
func (r Release) RestoreCluster(t *testing.T, databases Databases) {
	for i, server := range databases.MySQL {
		must(t, server.Exec("", "CREATE DATABASE "+databases.Name))
		inserts := lines(r.File(t, ClusterFolder, MySQLFile(i)))
		for _, statement := range slices.Concat(r.schemaOf(t, schema.MySQL), inserts) {
			must(t, server.Exec(databases.Name, statement))
		}
	}

	ring := databases.Cassandra
	must(t, ring.Exec("", fmt.Sprintf("CREATE KEYSPACE %s WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': %d}",
		databases.Name, min(3, len(ring.Nodes)))))
	must(t, ring.Exec(databases.Name, slices.Concat(r.schemaOf(t, schema.Cassandra), r.cassandraBatches(t))...))
}

func (r Release) cassandraBatches(t *testing.T) []string {
	answers := r.Answers(t, ClusterFolder)
	var inserts []string
	for _, line := range lines(r.File(t, ClusterFolder, CassandraFile)) {
		var row CassandraRow
		must(t, json.Unmarshal([]byte(line), &row))
		row.moveForward(t, answers)
		inserts = append(inserts, row.insert(t))
	}
	// Cassandra refuses a batch of over 50 KiB.
	const rowsPerBatch = 40
	var batches []string
	for chunk := range slices.Chunk(inserts, rowsPerBatch) {
		batches = append(batches, "BEGIN UNLOGGED BATCH "+strings.Join(chunk, "; ")+" APPLY BATCH")
	}
	return batches
}

// moveForward takes a recording's age off the rows that expire. See Answers.age.
func (row CassandraRow) moveForward(t *testing.T, answers Answers) {
	switch {
	case row.Table == "claims" && row.TTL > 0:
		var expiry string
		must(t, json.Unmarshal(row.Columns["expires_at"], &expiry))
		expiresAt, err := time.Parse("2006-01-02 15:04:05.000Z07:00", expiry)
		must(t, err)
		row.Columns["expires_at"] = strconv.AppendInt(nil, expiresAt.Add(answers.age()).UnixMilli(), 10)
	case row.Table == "events":
		row.add(t, "second", int64(answers.eventShift().Seconds()))
		row.add(t, "at", answers.eventShift().Microseconds())
	case row.Table == "event_seconds":
		row.add(t, "second", int64(answers.eventShift().Seconds()))
		row.add(t, "day", int64(answers.eventShift()/day))
	}
}

func (row CassandraRow) add(t *testing.T, column string, amount int64) {
	var value int64
	must(t, json.Unmarshal(row.Columns[column], &value))
	row.Columns[column] = strconv.AppendInt(nil, value+amount, 10)
}

func (row CassandraRow) insert(t *testing.T) string {
	columns, err := json.Marshal(row.Columns)
	must(t, err)
	statement := fmt.Sprintf("INSERT INTO %s JSON '%s' DEFAULT UNSET USING TTL %d", row.Table, strings.ReplaceAll(string(columns), "'", "''"), row.TTL)
	if row.Timestamp != 0 {
		statement += fmt.Sprintf(" AND TIMESTAMP %d", row.Timestamp)
	}
	return statement
}
