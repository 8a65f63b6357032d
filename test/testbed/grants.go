package testbed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"billet/deploy"
)

// CassandraFlags returns the flags that connect to a cluster's Cassandra as migrate, creator, redirector or purge.
func (s *System) CassandraFlags(role string) []string {
	flags := []string{"--cassandra", s.Cassandra.Hosts()}
	if s.Certificate == nil {
		return flags
	}
	return append(flags, "--cassandra-ca", s.Certificate.Authority, "--cassandra-user", "billet_"+role, "--cassandra-password", s.Password)
}

// MySQLFlags returns the flags that connect to a cluster's MySQL servers as migrate or ticket.
func (s *System) MySQLFlags(role string) (flags []string) {
	for _, m := range s.MySQL {
		dsn := m.DSN(Database)
		if s.Certificate != nil {
			dsn = fmt.Sprintf("billet_%s:%s@tcp(%s)/%s", role, s.Password, m.Address, Database)
		}
		flags = append(flags, "--mysql", dsn)
	}
	if s.Certificate != nil {
		flags = append(flags, "--mysql-ca", s.Certificate.Authority)
	}
	return flags
}

// createUsers makes the database users that the files in deploy/grants name.
func (s *System) createUsers() error {
	s.Password = rand.Text()
	var roles []string
	for _, role := range []string{"migrate", "creator", "redirector", "purge"} {
		roles = append(roles, fmt.Sprintf("CREATE ROLE billet_%s WITH LOGIN = true AND PASSWORD = '%s'", role, s.Password))
	}
	err := s.Cassandra.Exec("", roles...)
	for _, m := range s.MySQL {
		err = errors.Join(err, m.Exec("", fmt.Sprintf("CREATE USER billet_migrate IDENTIFIED BY '%s', billet_ticket IDENTIFIED BY '%[1]s'", s.Password)))
	}
	return err
}

// grant runs deploy/grants/NAME.cql and NAME.sql.
func (s *System) grant(name string) error {
	cql, err := statements(name + ".cql")
	if err != nil {
		return err
	}
	if err := s.Cassandra.Exec("", cql...); err != nil {
		return err
	}
	sql, err := statements(name + ".sql")
	if err != nil {
		return err
	}
	for _, m := range s.MySQL {
		for _, statement := range sql {
			if err := m.Exec("", statement); err != nil {
				return err
			}
		}
	}
	return nil
}

var comment = regexp.MustCompile(`(?m)^--.*`)

func statements(file string) ([]string, error) {
	text, err := deploy.Files.ReadFile("grants/" + file)
	return strings.Split(strings.TrimRight(comment.ReplaceAllString(string(text), ""), ";\n"), ";"), err
}
