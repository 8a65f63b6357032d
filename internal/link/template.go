package link

import (
	"slices"
	"strings"
)

// maxFilledBytes keeps a target with hundreds of placeholders from making a large answer to a small request.
const maxFilledBytes = 4 * MaxTargetBytes

// Template is a URL that is cut up at its placeholders, so that a visit fills it without parsing it.
type Template struct {
	slots []slot
	end   string // what follows the last slot
	// pathStart is where the path begins, if that is with a placeholder, and otherwise 0.
	pathStart int
}

// slot is one placeholder.
type slot struct {
	before    string // the URL's own text since the last slot
	parameter string // the name, for a source of oneParameter
	source    source
	position  position
}

// source is the part of a visit that fills a slot. From 1 to 9 it is that part of the path.
type source int8

const (
	allOfPath    source = 0
	oneParameter source = -1
	allOfQuery   source = -2
)

// position decides how a slot's value is encoded.
type position uint8

const (
	// inRoute is the path, or the start of the fragment, where a single-page site has its own paths.
	inRoute position = iota
	// inValue is the rest of the query and of the fragment.
	inValue
	// amongParameters is {query} after a ? or an &, where its parameters stay apart.
	amongParameters
	// lastParameters is the same at the end of the query.
	lastParameters
)

// ParseTemplate reads a stored URL. It leaves alone what is before the path, so that no visit can change the host.
func ParseTemplate(target string) Template {
	target = WithBraces(target)
	head, query, _ := cutTarget(target)
	start, fragmentStart := pathStart(head), len(head)+len(query)
	var t Template
	done := 0
	for _, found := range placeholder.FindAllStringIndex(target, -1) {
		at := found[0]
		if at < start {
			continue
		}
		name := target[at+1 : found[1]-1]
		s := slot{before: target[done:at], position: inValue}
		switch parameter, isParameter := strings.CutPrefix(name, "query."); {
		case isParameter:
			s.source, s.parameter = oneParameter, Unescape(parameter)
		case name == "query":
			s.source = allOfQuery
		case name != "path":
			s.source = source(name[0] - '0')
		}
		switch {
		case at < len(head), at > fragmentStart && !strings.ContainsAny(target[fragmentStart:at], "?="):
			s.position = inRoute
		case s.source != allOfQuery || !strings.ContainsRune("?&", rune(target[at-1])):
		case found[1] == fragmentStart:
			s.position = lastParameters
		default:
			s.position = amongParameters
		}
		if at == start+1 && at < len(head) {
			t.pathStart = start
		}
		t.slots, done = append(t.slots, s), found[1]
	}
	t.end = target[done:]
	return t
}

// Placeholders counts them.
func (t Template) Placeholders() int { return len(t.slots) }

// TakesPath reports whether the visitor's path fills any placeholder.
func (t Template) TakesPath() bool {
	return slices.ContainsFunc(t.slots, func(s slot) bool { return s.source >= allOfPath })
}

// Fill returns the URL for a visit, whose path and query are still encoded. What the visit lacks is empty.
// It is false if the result could lead out of the URL's folder, or is far too long.
func (t Template) Fill(path, query string) (string, bool) {
	if t.slots == nil {
		return t.end, true
	}
	if path = strings.TrimLeft(path, "/"); t.TakesPath() && couldClimb(path) {
		return "", false
	}
	type span struct{ from, to int }
	// Most URLs fit these, which then stay on the stack.
	filled, routes := make([]byte, 0, 512), make([]span, 0, 4)
	for _, s := range t.slots {
		filled = append(filled, s.before...)
		from := len(filled)
		if filled = s.appendValue(filled, path, query); len(filled) > maxFilledBytes {
			return "", false
		}
		if s.position == inRoute {
			routes = append(routes, span{from, len(filled)})
		}
	}
	target := string(append(filled, t.end...))
	for _, value := range routes {
		if hasDotSegment(target, value.from, value.to) {
			return "", false
		}
	}
	// A server that redirects to its own path would take //host for another site.
	if t.pathStart > 0 && strings.HasPrefix(target[t.pathStart:], "//") {
		target = target[:t.pathStart+1] + strings.TrimLeft(target[t.pathStart:], "/")
	}
	return target, true
}

// hasDotSegment looks at the whole segments that a value touches, since its neighbours can complete a "..".
// A single dot counts too: the browser would drop it, and so reach a path that the blocks have not judged.
func hasDotSegment(target string, from, to int) bool {
	from = strings.LastIndexAny(target[:from], "/#") + 1
	if rest := strings.IndexAny(target[to:], "/?#"); rest >= 0 {
		target = target[:to+rest]
	}
	for segment := range strings.SplitSeq(target[from:], "/") {
		if Unescape(segment) == "." {
			return true
		}
	}
	return couldClimb(target[from:])
}

func (s slot) appendValue(to []byte, path, query string) []byte {
	// These mean nothing special within a path, and sites such as /@ann or /c++ need them as they are.
	const keptInRoute = "/!$'()*+,:@"
	switch {
	case s.position == lastParameters && query == "":
		return to[:len(to)-1] // without the ? or & that nothing follows
	case s.position == lastParameters, s.position == amongParameters:
		return appendEscaped(to, query, "%/?&=;+!$'()*,:@[]")
	case s.source == allOfQuery:
		return appendEscaped(to, query, "")
	case s.source == oneParameter:
		return appendEscaped(to, firstValue(query, s.parameter), "")
	case s.source != allOfPath:
		path = partOf(path, int(s.source))
	}
	if s.position == inRoute {
		return appendEscaped(to, path, "%"+keptInRoute)
	}
	return appendEscaped(to, Unescape(path), "")
}

// appendEscaped percent-encodes all but letters, digits, -._~ and the kept bytes. A kept % stays only where it starts an escape.
func appendEscaped(to []byte, text, kept string) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(text) {
		c := text[i]
		if isPlainByte(c) || c == '.' || c == '~' || strings.IndexByte(kept, c) >= 0 && (c != '%' || startsWithEscape(text[i:])) {
			to = append(to, c)
		} else {
			to = append(to, '%', hex[c>>4], hex[c&0xf])
		}
	}
	return to
}

// partOf counts from 1.
func partOf(path string, n int) (part string) {
	for range n {
		part, path, _ = strings.Cut(path, "/")
	}
	return part
}

// firstValue returns a parameter's, decoded.
func firstValue(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if parameterName(pair) == name {
			_, value, _ := strings.Cut(pair, "=")
			return unescapeQuery(value)
		}
	}
	return ""
}
