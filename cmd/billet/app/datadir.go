package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// DefaultData is where serve keeps its files unless told otherwise.
	DefaultData = "./billet-data"

	databaseFile       = "billet.db"
	tokenFile          = "admin-token"
	apiFile            = "api-url"
	certificatesFolder = "certificates"
)

// dataFiles are those that would be lost if they were overwritten, or do harm beside another database.
func dataFiles() []string { return []string{databaseFile, databaseFile + "-wal", tokenFile} }

// DataDir is the folder of a local serve.
type DataDir struct {
	Path string `name:"data" env:"BILLET_DATA" default:"./billet-data" help:"The folder of a local serve: its SQLite file and admin token."`
}

// AdminToken returns the token that serve made here, or "" if it made none.
func (d DataDir) AdminToken() (string, error) { return d.read(tokenFile) }

// API returns the URL at which serve last listened, or "" if it never ran here.
func (d DataDir) API() (string, error) { return d.read(apiFile) }

// TokenPath is where the admin token is kept.
func (d DataDir) TokenPath() string { return filepath.Join(d.Path, tokenFile) }

// CertificatesPath is where the certificates from an authority are kept. A backup
// leaves them out: they are replaced in seconds, and their keys should not travel.
func (d DataDir) CertificatesPath() string { return filepath.Join(d.Path, certificatesFolder) }

// HasCertificates reports whether serve has ever asked an authority for one here.
func (d DataDir) HasCertificates() bool {
	_, err := os.Stat(d.CertificatesPath())
	return err == nil
}

func (d DataDir) read(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(d.Path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// pathForWriting returns the path of a file, and makes the folder if need be.
func (d DataDir) pathForWriting(name string) (string, error) {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return "", fmt.Errorf("--data: %w", err)
	}
	return filepath.Join(d.Path, name), nil
}

func (d DataDir) write(name, line string) error {
	path, err := d.pathForWriting(name)
	if err != nil {
		return err
	}
	return writeWhole(path, func(draft *os.File) error {
		_, err := fmt.Fprintln(draft, line)
		return err
	})
}

func (d DataDir) ensureAdminToken() (token string, made bool, err error) {
	token, err = d.AdminToken()
	switch {
	case err != nil:
		return "", false, err
	case token == "":
		token = "billet_admin_" + rand.Text()
		return token, true, d.write(tokenFile, token)
	case len(token) < 16:
		return "", false, fmt.Errorf("the token in %s must be 16 characters or more; delete the file to get a new one", d.TokenPath())
	}
	return token, false, nil
}

// recordAPI writes nothing if it need not, so that serve can start again on a full disk.
func (d DataDir) recordAPI(url string) error {
	if recorded, err := d.API(); err != nil || recorded == url {
		return err
	}
	return d.write(apiFile, url)
}

// errInUse means that another serve holds the folder's lock.
var errInUse = errors.New("another billet serve is using it")

// lock marks the folder as this serve's until the result is closed, or the process dies.
func (d DataDir) lock() (io.Closer, error) {
	path, err := d.pathForWriting("")
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// Some network file systems have no such locks, and Billet runs there without one.
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errors.Join(errInUse, folder.Close())
	}
	return folder, nil
}
