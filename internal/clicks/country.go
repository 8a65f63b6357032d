package clicks

import (
	"net/netip"
	"os"

	"github.com/oschwald/maxminddb-golang/v2"

	"billet/internal/link"
)

// Geo looks countries up in an .mmdb file.
type Geo struct{ db *maxminddb.Reader }

// OpenGeo reads the whole file. Mapping it would crash the process when an
// updater writes over it.
func OpenGeo(path string) (*Geo, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, link.Misconfigured("--geoip: %v", err)
	}
	db, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, link.Misconfigured("--geoip: %s is not an .mmdb file; if it is an archive, unpack it", path)
	}
	return &Geo{db}, nil
}

// Country knows the layout of MaxMind and DB-IP, and the flat one of IPinfo.
func (g *Geo) Country(addr netip.Addr) Country {
	found := g.db.Lookup(addr)
	var code string
	// A path that a record lacks leaves code empty.
	if _ = found.DecodePath(&code, "country", "iso_code"); code == "" {
		_ = found.DecodePath(&code, "country_code")
	}
	return ParseCountry(code)
}
