package cli

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"billet/client"
)

// settingFlags has a flag for each of a link's settings, for both shorten and
// links edit. A flag that is not given is nil. Each reaches the request by its
// JSON name. The target is not here, because shorten takes it as an argument.
type settingFlags struct {
	Title        *string   `json:"title,omitempty" help:"A title; empty for none."`
	Tags         []string  `json:"tags,omitzero" name:"tag" sep:"none" help:"A tag. Repeatable. In an edit they replace the old tags, and an empty one removes those."`
	Status       *int      `json:"redirect_status,omitempty" name:"redirect-status" placeholder:"CODE" help:"301, 302 (the default), 307 or 308."`
	ForwardQuery *bool     `json:"forward_query,omitempty" negatable:"" help:"Whether to append each visitor's query to the target's."`
	Starts       *timeFlag `json:"starts_at,omitempty" name:"starts-at" placeholder:"TIME" help:"When the link starts: a date, a time, a span from now such as 2h, or none."`
	Expires      *timeFlag `json:"expires_at,omitempty" name:"expires-at" placeholder:"TIME" help:"When the link expires: a date, a time, a span from now such as 30d, or never."`
}

// linkRows is the table that links show prints.
func linkRows(l client.Link) [][]string {
	return [][]string{
		{"Short URL", l.ShortURL},
		{"Target", l.URL},
		{"Title", l.Title},
		{"Tags", strings.Join(l.Tags, ", ")},
		{"Clicks", humanize.Comma(l.Clicks)},
		{"State", l.State},
		{"Redirect status", strconv.Itoa(l.RedirectStatus)},
		{"Forwards query", yesOrNo(l.ForwardQuery)},
		{"Starts", when(l.StartsAt)},
		{"Expires", when(l.ExpiresAt)},
		{"Owner", l.Owner},
		{"Created", when(&l.CreatedAt) + " by token " + l.CreatedBy},
		{"Updated", when(&l.UpdatedAt)},
		{"Version", strconv.FormatInt(l.Version, 10)},
	}
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// fromFlags returns a request with the settings that were given.
func fromFlags[Request client.CreateRequest | client.Patch](flags settingFlags) (req Request, err error) {
	given, err := json.Marshal(flags)
	if err != nil {
		return req, err
	}
	err = json.Unmarshal(given, &req)
	return req, err
}
