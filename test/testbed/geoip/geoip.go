// Package geoip writes a small .mmdb file for tests, with countries in each of the shapes that real files have.
package geoip

import (
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// File returns the path of one that lasts as long as the test.
func File(t *testing.T) string {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-Country", IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	for cidr, record := range map[string]mmdbtype.Map{
		"203.0.113.0/24":  {"country": mmdbtype.Map{"iso_code": mmdbtype.String("NO")}},
		"198.51.100.0/24": {"country": mmdbtype.Map{"iso_code": mmdbtype.String("BR")}},
		"127.0.0.0/8":     {"country": mmdbtype.String("AQ"), "country_name": mmdbtype.String("Antarctica")},
		"2001:db8::/32":   {"country": mmdbtype.String("Japan"), "country_code": mmdbtype.String("JP")},
	} {
		_, network, _ := net.ParseCIDR(cidr) // these are well formed
		err = errors.Join(err, tree.Insert(network, record))
	}
	var file bytes.Buffer
	_, writeErr := tree.WriteTo(&file)
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	if err := errors.Join(err, writeErr, os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}
