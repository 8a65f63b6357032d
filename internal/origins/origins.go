// Package origins owns the list of other sites whose pages may call Billet from a browser (CORS).
package origins

import (
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"billet/internal/link"
)

// Config is the operator's list.
type Config struct {
	Origins []string `name:"cors-origin" env:"BILLET_CORS_ORIGIN" type:"lines" placeholder:"ORIGIN" help:"A site whose pages may call the API and follow redirects, such as https://app.example.com, or * for any. Repeatable."`
}

// List has origins as browsers write them.
type List []string

// List checks the configured origins.
func (c Config) List() (list List, err error) {
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.Origins, " "), ",", " ")) {
		if text == "*" {
			list = append(list, text)
			continue
		}
		u, err := whatwg.Parse(text)
		if err != nil || u.Host() == "" || strings.Contains(text, "*") || strings.Trim(u.Pathname(), "/")+u.Search()+u.Hash()+u.Username() != "" {
			return nil, link.Misconfigured("--cors-origin takes a scheme and a host, such as https://app.example.com, or * alone, and %q is neither", text)
		}
		list = append(list, u.Protocol()+"//"+u.Host())
	}
	return list, nil
}

// Allows takes the value of a request's Origin header.
func (l List) Allows(origin string) bool {
	return origin != "" && (slices.Contains(l, origin) || slices.Contains(l, "*"))
}
