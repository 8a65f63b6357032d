// Package schema owns the numbered migrations of each database. Each store
// applies its own. A released migration is never edited.
package schema

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed cassandra mysql sqlite
var files embed.FS

var comment = regexp.MustCompile(`--.*`)

// Database names a folder of migrations.
type Database string

// The databases.
const (
	Cassandra Database = "cassandra"
	MySQL     Database = "mysql"
	SQLite    Database = "sqlite"
)

// Migration is the statements that lead to a version from the one before.
// Those of Cassandra and MySQL cannot be rolled back, so each is safe to repeat.
type Migration struct {
	Version    int
	Statements []string
}

// Version is the version that this build needs. A newer one will do, which is
// what lets an upgrade roll.
func (d Database) Version() int { return len(d.After(0)) }

// After lists the migrations that a database at version lacks, in order.
func (d Database) After(version int) []Migration {
	// Reading embedded files cannot fail.
	names, _ := fs.Glob(files, string(d)+"/*")
	var migrations []Migration
	for i := version; i < len(names); i++ {
		text, _ := files.ReadFile(names[i])
		m := Migration{Version: i + 1}
		for statement := range strings.SplitSeq(comment.ReplaceAllString(string(text), ""), ";") {
			if statement = strings.TrimSpace(statement); statement != "" {
				m.Statements = append(m.Statements, statement)
			}
		}
		migrations = append(migrations, m)
	}
	return migrations
}
