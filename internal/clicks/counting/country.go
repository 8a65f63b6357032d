package counting

import (
	"strings"

	"billet/internal/clicks"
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
