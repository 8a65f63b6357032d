// Package schema owns the numbered migrations of each database. The package
// that uses a database applies them. A released migration is never edited.
package schema

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed cassandra mysql sqlite
var files embed.FS

var sqlComment = regexp.MustCompile(`--.*`)

// Database names a folder of migrations.
type Database string

// The databases.
const (
	Cassandra Database = "cassandra"
	MySQL     Database = "mysql"
	SQLite    Database = "sqlite"
)

// Migration is the statements that bring a database to Version from the version
// before. Cassandra and MySQL cannot roll back a half-done migration, so each of
// their statements must be safe to repeat.
type Migration struct {
	Version    int
	Statements []string
}

// Version is the schema version that this build needs. No process starts on another.
func (d Database) Version() int { return len(d.After(0)) }

// Mismatch says what is wrong with a database at another version, in words that can follow "it is".
func (d Database) Mismatch(version int) string {
	remedy := "billet migrate"
	if version > d.Version() {
		remedy = "a newer billet"
	}
	return fmt.Sprintf("at schema version %d and this billet needs %d, so run %s", version, d.Version(), remedy)
}

// After lists the migrations that a database at version lacks, in order.
func (d Database) After(version int) []Migration {
	// Reading embedded files cannot fail. Glob sorts the names, which start with their version.
	names, _ := fs.Glob(files, string(d)+"/*")
	var migrations []Migration
	for i := version; i < len(names); i++ {
		text, _ := files.ReadFile(names[i])
		migrations = append(migrations, Migration{Version: i + 1, Statements: splitStatements(string(text))})
	}
	return migrations
}

// splitStatements drops the comments and splits at semicolons. It does not know about
// quotes, so a migration must have neither ";" nor "--" inside a string.
func splitStatements(text string) []string {
	var statements []string
	for part := range strings.SplitSeq(sqlComment.ReplaceAllString(text, ""), ";") {
		statement := strings.TrimSpace(part)
		if statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
