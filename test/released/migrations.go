package released

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"billet/schema"
)

// ListMigrations gives the checksum of each migration in a checkout of Billet.
func ListMigrations(checkout string) (Facts, error) {
	folder := os.DirFS(filepath.Join(checkout, "schema"))
	names, err := fs.Glob(folder, "*/[0-9]*")
	if err != nil {
		return nil, err
	}
	var facts Facts
	for _, name := range names {
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		facts.add(name, fmt.Sprintf("sha256 %x", sha256.Sum256(content)))
	}
	return facts, nil
}

// schemaOf returns the statements of the migrations that the release had. They
// come from today's files, which a test holds to the release's checksums.
func (r Release) schemaOf(t *testing.T, database schema.Database) []string {
	version := 0
	for _, fact := range r.facts(t, MigrationsList) {
		if strings.HasPrefix(fact, string(database)+"/") {
			version++
		}
	}
	var statements []string
	for _, migration := range database.After(0)[:version] {
		statements = append(statements, migration.Statements...)
	}
	return statements
}
