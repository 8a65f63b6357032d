package counting

import (
	"net/netip"
	"os"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"billet/internal/clicks"
	"billet/internal/link"
)

// Country is an ISO 3166 code. The zero Country is Unknown.
type Country [2]byte

// ParseCountry returns the zero Country for anything but two letters, and for XX
// and ZZ, with which proxies say that they do not know.
func ParseCountry(code string) Country {
	code = strings.ToUpper(code)
	isTwoLetters := len(code) == 2 && isUpperLetter(code[0]) && isUpperLetter(code[1])
	if !isTwoLetters || code == "XX" || code == "ZZ" {
		return Country{}
	}
	return Country{code[0], code[1]}
}

func isUpperLetter(c byte) bool { return 'A' <= c && c <= 'Z' }

func (c Country) String() string {
	if c == (Country{}) {
		return clicks.Unknown
	}
	return string(c[:])
}

// Geo looks countries up in an .mmdb file.
type Geo struct{ db *maxminddb.Reader }

// OpenGeo reads the whole file. Mapping it into memory would crash the process when an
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

// Country looks an address up. It reads the layout of MaxMind's and DB-IP's files, and the flat ones of IPinfo's.
func (g *Geo) Country(addr netip.Addr) Country {
	found := g.db.Lookup(addr)
	var code string
	// A path that a record lacks leaves code empty.
	_ = found.DecodePath(&code, "country", "iso_code")
	if code == "" {
		_ = found.DecodePath(&code, "country_code")
	}
	// This is last because in IPinfo's Lite file, which has both, it is the country's name.
	if code == "" {
		_ = found.DecodePath(&code, "country")
	}
	return ParseCountry(code)
}
