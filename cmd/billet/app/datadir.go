package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// DefaultData is where serve keeps its files unless told otherwise.
	DefaultData = "./billet-data"

	databaseFile = "billet.db"
	tokenFile    = "admin-token"
	apiFile      = "api-url"
)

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
	return os.WriteFile(path, []byte(line+"\n"), 0o600)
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

func (d DataDir) recordAPI(url string) error { return d.write(apiFile, url) }
