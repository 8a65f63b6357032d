package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"billet/test/released"
)

// saveCassandra saves every row of every table, and fails if a table has none.
func saveCassandra(databases released.Databases) error {
	cluster := gocql.NewCluster(databases.Cassandra.Addresses()...)
	cluster.Keyspace, cluster.ProtoVersion, cluster.Timeout = databases.Name, 4, time.Minute
	session, err := cluster.CreateSession()
	if err != nil {
		return err
	}
	defer session.Close()
	timedColumns, err := findTimedColumns(session, databases.Name)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	for _, table := range slices.Sorted(maps.Keys(timedColumns)) {
		rows, err := readTable(session, table, timedColumns[table])
		if err != nil {
			return fmt.Errorf("%s: %w", table, err)
		}
		if len(rows) == 0 {
			return fmt.Errorf("the scenario left the table %s empty", table)
		}
		for _, row := range rows {
			if err := encoder.Encode(row); err != nil {
				return err
			}
		}
	}
	return save(file.Bytes(), released.ClusterFolder, released.CassandraFile)
}

// findTimedColumns names, for each table, a column whose timestamp and TTL stand
// for its row's. A table whose columns are all in its key has none.
func findTimedColumns(session *gocql.Session, keyspace string) (map[string]string, error) {
	timed := map[string]string{}
	columns := session.Query(`SELECT table_name, column_name, kind, type FROM system_schema.columns WHERE keyspace_name = ?`, keyspace).Iter()
	var table, column, kind, columnType string
	for columns.Scan(&table, &column, &kind, &columnType) {
		if _, listed := timed[table]; !listed {
			timed[table] = ""
		}
		// Some columns of a link or a claim may be unset, but never its version. A map has a timestamp for each entry.
		if kind == "regular" && !strings.HasPrefix(columnType, "map<") && (timed[table] == "" || column == "version") {
			timed[table] = column
		}
	}
	return timed, columns.Close()
}

func readTable(session *gocql.Session, table, timedColumn string) ([]released.CassandraRow, error) {
	var rows []released.CassandraRow
	values := session.Query("SELECT JSON * FROM " + table).Iter()
	for text := ""; values.Scan(&text); {
		row := released.CassandraRow{Table: table}
		if err := json.Unmarshal([]byte(text), &row.Columns); err != nil {
			return nil, err
		}
		maps.DeleteFunc(row.Columns, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
		rows = append(rows, row)
	}
	if err := values.Close(); err != nil || timedColumn == "" {
		return rows, err
	}
	// Billet has stopped, so a second scan finds the same rows in the same order.
	times := session.Query(fmt.Sprintf("SELECT WRITETIME(%s), TTL(%[1]s) FROM %s", timedColumn, table)).Iter()
	for i := range rows {
		if !times.Scan(&rows[i].Timestamp, &rows[i].TTL) {
			return nil, errors.Join(errors.New("a row went missing between two scans"), times.Close())
		}
	}
	return rows, times.Close()
}

// saveMySQL saves each ticket server's identity, and its top ticket, which sets the counter.
func saveMySQL(databases released.Databases) error {
	for i, server := range databases.MySQL {
		db, err := sql.Open("mysql", server.DSN(databases.Name))
		if err != nil {
			return err
		}
		var id, offset, version, top int64
		err = db.QueryRow(`SELECT id, ticket_offset, schema_version, (SELECT MAX(id) FROM tickets) FROM ticket_server`).Scan(&id, &offset, &version, &top)
		if err := errors.Join(err, db.Close()); err != nil {
			return err
		}
		inserts := fmt.Appendf(nil, "INSERT INTO ticket_server (id, ticket_offset, schema_version) VALUES (%d, %d, %d);\n"+
			"INSERT INTO tickets (id) VALUES (%d);\n", id, offset, version, top)
		if err := save(inserts, released.ClusterFolder, released.MySQLFile(i)); err != nil {
			return err
		}
	}
	return nil
}
