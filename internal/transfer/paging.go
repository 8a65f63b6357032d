package transfer

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// paging is what the pages of an API say about the pages that follow them.
type paging struct {
	total   int  // the most links that any page said there are
	hasNext bool // said by the last page
}

// note reads a member that lies beside a page's list. A member that it does not know says nothing.
func (p *paging) note(name string, value json.RawMessage) {
	if name != "pagination" {
		p.noteValue(name, value)
		return
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(value, &members) // anything but an object has no members
	for name, value := range members {
		p.noteValue(name, value)
	}
}

func (p *paging) noteValue(name string, value json.RawMessage) {
	switch normalizeName(name) {
	case "total", "totalitems": // Kutt and Shlink
		total, _ := strconv.Atoi(memberText(value))
		p.total = max(p.total, total)
	case "next", "nextcursor", "hasmore": // Bitly, Billet and others
		text := memberText(value)
		p.hasNext = p.hasNext || text != "" && text != "false"
	}
}

// warning is empty unless the file lacks some pages.
func (p *paging) warning(items int) string {
	const advice = "; fetch the other pages, and import them too"
	switch {
	case p.total > items:
		return fmt.Sprintf("the file says that there are %d links, and holds only %d", p.total, items) + advice
	case p.hasNext:
		return "the file says that another page of links follows" + advice
	}
	return ""
}
