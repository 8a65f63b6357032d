package testbed

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql" // the database/sql driver
)

// MySQL is one server, with a user billet whose password is billet.
type MySQL struct {
	*Process
	Address string
	Version string
}

// MySQL prepares a server, fetching it if need be. Start starts it.
func (b *Bed) MySQL() (*MySQL, error) { return b.mysql(nil) }

// mysql prepares a server that requires TLS, unless certificate is nil.
func (b *Bed) mysql(certificate *Certificate) (*MySQL, error) {
	// What is installed may be MariaDB, as on Debian.
	mysqld, err := b.Conda("mysql-server=8.4", "mysqld", "mariadbd")
	if err != nil {
		return nil, err
	}
	version, err := b.Output(mysqld, "--version")
	if err != nil {
		return nil, err
	}
	dir, err := b.Folder("mysql")
	if err != nil {
		return nil, err
	}
	data, setup, port := filepath.Join(dir, "data"), filepath.Join(dir, "setup.sql"), b.Port()
	command := []string{mysqld, "--no-defaults", "--datadir=" + data, "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		command = append(command, "--user=root")
	}
	if strings.Contains(version, "MariaDB") {
		// Debian's core package has the installer, but not the tools that it would check the host name with.
		_, err = b.Output("mariadb-install-db", append(command[1:], "--force", "--skip-test-db")...)
	} else {
		_, err = b.Output(mysqld, append(command[1:], "--initialize-insecure")...)
		command = append(command, "--mysqlx=0", "--skip-log-bin")
	}
	if err != nil {
		return nil, err
	}
	err = os.WriteFile(setup, []byte("CREATE USER IF NOT EXISTS billet@'127.0.0.1' IDENTIFIED BY 'billet';\nGRANT ALL ON *.* TO billet@'127.0.0.1' WITH GRANT OPTION;\n"), 0o600)
	command = append(command, "--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", port), "--socket="+filepath.Join(dir, "socket"),
		"--skip-name-resolve", "--performance-schema=0", "--init-file="+setup)
	if certificate != nil {
		command = append(command, "--ssl-cert="+certificate.Bundle, "--ssl-key="+certificate.Bundle, "--require-secure-transport=ON")
	}
	_, version, _ = strings.Cut(version, " Ver ")
	version, _, _ = strings.Cut(version, " ")
	p := b.Process(dir, command...)
	p.group = 0 // it would change its group, and then outlive a parent that is killed
	return &MySQL{Process: p, Address: fmt.Sprintf("127.0.0.1:%d", port), Version: version}, err
}

// Start starts the server, unless it runs, and waits until it answers.
func (m *MySQL) Start() error {
	if err := m.Launch(); err != nil {
		return err
	}
	return m.Await(time.Minute, func() error { return errors.Join(m.Said("ready for connections"), m.Exec("", "DO 1")) })
}

// Copy takes a backup, stopping the server meanwhile. restore kills the server, and starts it on that backup.
func (m *MySQL) Copy() (restore func() error, err error) {
	data := filepath.Join(filepath.Dir(m.Log), "data")
	restore = func() error {
		m.Kill()
		return errors.Join(os.RemoveAll(data), os.Rename(data+".old", data), m.Start())
	}
	return restore, errors.Join(m.Stop(), os.CopyFS(data+".old", os.DirFS(data)), m.Start())
}

// DSN is the value of --mysql.
func (m *MySQL) DSN(database string) string {
	return fmt.Sprintf("billet:billet@tcp(%s)/%s", m.Address, database)
}

// Exec runs a statement in a database.
func (m *MySQL) Exec(database, statement string) error {
	db, err := sql.Open("mysql", m.DSN(database)+"?tls=preferred")
	if err != nil {
		return err
	}
	_, err = db.Exec(statement)
	return errors.Join(err, db.Close())
}
