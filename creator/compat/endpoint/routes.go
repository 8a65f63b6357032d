package endpoint

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"billet/internal/link"
)

// Route leads to an operation. A ServeMux would not do: it rewrites paths, and a key may have slashes.
type Route struct {
	method string
	path   *regexp.Regexp
	Operation
}

// NewRoute takes a method, a space and a path, in which one * may stand for the Call's Subject.
func NewRoute(pattern string, op Operation) Route {
	method, path, _ := strings.Cut(pattern, " ")
	return Route{method, regexp.MustCompile("^" + strings.Replace(regexp.QuoteMeta(path), `\*`, "(.+)", 1) + "/?$"), op}
}

// Routes are tried in order, so a longer path must come before one whose * would cover it.
type Routes []Route

// Operations lists those of the routes.
func (routes Routes) Operations() (ops []Operation) {
	for _, route := range routes {
		ops = append(ops, route.Operation)
	}
	return ops
}

// Find returns the operation at a path that is still percent-encoded, and sets the call's Subject.
func (routes Routes) Find(call *Call, path string) (Operation, error) {
	first := slices.IndexFunc(routes, func(route Route) bool { return route.path.MatchString(path) })
	if first < 0 || !utf8.ValidString(link.Unescape(path)) {
		return Operation{}, ErrNoRoute()
	}
	found := routes[first].path
	if match := found.FindStringSubmatch(path); len(match) > 1 {
		call.Subject = link.Unescape(strings.TrimSuffix(match[1], "/"))
	}
	var methods []string
	for _, route := range routes[first:] {
		if route.path.String() != found.String() {
			continue
		}
		if route.method == call.Request.Method {
			return route.Operation, nil
		}
		methods = append(methods, route.method)
	}
	return Operation{}, link.Refuse(WrongMethod, "", "this path takes %s", strings.Join(methods, " or "))
}

// ErrNoRoute refuses a path that leads to no operation.
func ErrNoRoute() error { return link.Refuse(NoRoute, "", "Billet does not serve this call") }
